"""Tokenising that refuses what no model should see."""

from allennlp.data import Token, Tokenizer

from allennlp_coverage.data.errors import InputError, excerpt

# These two are checked first, so that a refusal never waits for the tokenizer. spaCy's time grows
# with the square of a run of punctuation.
MAX_CHARACTERS_PER_TOKEN = 20
MAX_WORD_CHARACTERS = 1000


def tokenize(
    tokenizer: Tokenizer, text: str, max_tokens: int, what: str, option: str = "max_tokens"
) -> list[Token]:
    """One token or more, and at most `max_tokens`. `what` names the text and its place."""
    if not text or text.isspace():
        raise InputError(f"{what} is empty.")
    limit = f"The reader's `{option}` option sets the limit, now {max_tokens:,} tokens."
    if len(text) > MAX_CHARACTERS_PER_TOKEN * max_tokens:
        raise InputError(
            f"{what} has {len(text):,} characters, and at most {MAX_CHARACTERS_PER_TOKEN} are "
            f"allowed for each token. {limit}"
        )
    if len(text) > MAX_WORD_CHARACTERS and max(map(len, text.split())) > MAX_WORD_CHARACTERS:
        raise InputError(f"{what} has over {MAX_WORD_CHARACTERS:,} characters without a space.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"{what} holds {text[error.start]!r}, which is only half of a character."
        ) from None

    tokens = tokenizer.tokenize(text)
    if not tokens:
        raise InputError(f"{what} is empty.")
    if len(tokens) > max_tokens:
        raise InputError(f"{what} has {len(tokens):,} tokens. {limit}")
    return tokens


def token_offsets(words: list[str], text: str, what: str) -> list[tuple[int, int]]:
    """Where each of a text's tokens starts and ends. Not every tokenizer records that."""
    offsets, end = [], 0
    for word in words:
        start = text.find(word, end)
        if start < 0:
            raise InputError(
                f"{what} does not hold its token {excerpt(word)}. Answers are slices of the "
                "passage, so choose a tokenizer that neither changes nor adds tokens."
            )
        end = start + len(word)
        offsets.append((start, end))
    return offsets
