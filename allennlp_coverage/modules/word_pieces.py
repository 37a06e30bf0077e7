"""A pretrained tokenizer, applied word by word."""

from transformers import AutoTokenizer


class WordPieces:
    def __init__(self, model_name: str) -> None:
        # A user's "[SEP]" is text.
        self._tokenizer = AutoTokenizer.from_pretrained(model_name, split_special_tokens=True)
        self.max_length: int = self._tokenizer.model_max_length
        self.padding: int = self._tokenizer.pad_token_id or 0
        framed = self._tokenizer("a", return_special_tokens_mask=True)
        special, ids = framed["special_tokens_mask"], framed["input_ids"]
        # The model's markers around a text.
        self.prefix: list[int] = ids[: special.index(0)]
        self.suffix: list[int] = ids[len(ids) - special[::-1].index(0) :]

    def __call__(self, words: list[str]) -> list[list[int]]:
        """One piece or more for each word, even for one that the tokenizer would drop."""
        spaced = [f" {word}" for word in words]  # Byte-pair tokenizers know a word's start by it.
        found = self._tokenizer(spaced, add_special_tokens=False, verbose=False)
        return [ids or [self._tokenizer.unk_token_id or 0] for ids in found["input_ids"]]
