"""Tiny random classifiers of many families, each with its real kind of tokenizer."""

import json
import string

import pytest
import sentencepiece
import torch
import transformers

from tests.helpers import PAIRS

LABELS = ["neutral", "entailment", "contradiction"]
LETTERS = string.ascii_letters + ".<>[]/|"
SIZES = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
ENCODER = SIZES | {"intermediate_size": 8, "max_position_embeddings": 128}
OFFSET = ENCODER | {"max_position_embeddings": 130}
DEBERTA = ENCODER | {"relative_attention": True, "pos_att_type": ["p2c", "c2p"]}
GPT2 = SIZES | {"n_positions": 128, "bos_token_id": 2, "eos_token_id": 2}
BART = {"d_model": 8, "max_position_embeddings": 128, "init_std": 0.5} | {
    f"{part}_{key}": value
    for part in ("encoder", "decoder")
    for key, value in (("layers", 1), ("attention_heads", 2), ("ffn_dim", 8))
}
MODERN = {"pad_token_id": 0, "bos_token_id": 2, "cls_token_id": 2, "eos_token_id": 3}
FUNNEL = {"d_model": 8, "n_head": 2, "d_head": 4, "d_inner": 8, "block_sizes": [1, 2]}

# By name: the model's type, its tokenizer, and its options.
FAMILIES = {
    "bert": ("bert", "Bert", ENCODER),
    "roberta": ("roberta", "Roberta", OFFSET),
    "xlm-roberta": ("xlm-roberta", "XLMRoberta", OFFSET),
    "distilbert": ("distilbert", "DistilBert", ENCODER | {"hidden_dim": 8}),
    "electra": ("electra", "Electra", ENCODER | {"embedding_size": 4}),
    "albert": ("albert", "Albert", ENCODER | {"embedding_size": 4}),
    "deberta": ("deberta", "Deberta", DEBERTA),
    "deberta-v2": ("deberta-v2", "DebertaV2", DEBERTA | {"conv_kernel_size": 3}),
    "deberta-v3": ("deberta-v2", "DebertaV2", DEBERTA),
    "mpnet": ("mpnet", "MPNet", OFFSET),
    "gpt2": ("gpt2", "GPT2", GPT2 | {"pad_token_id": 2}),
    "gpt2-no-padding": ("gpt2", "GPT2", GPT2),
    "llama": ("llama", "Llama", ENCODER | {"pad_token_id": 2}),
    "xlnet": ("xlnet", "XLNet", {"d_model": 8, "n_layer": 2, "n_head": 2, "d_inner": 8}),
    "bart": ("bart", "Bart", BART),
    "t5": ("t5", "T5", SIZES | {"d_kv": 4, "d_ff": 8, "decoder_start_token_id": 0}),
    "modernbert": ("modernbert", "DistilBert", ENCODER | MODERN | {"sep_token_id": 3}),
    "longformer": ("longformer", "Longformer", OFFSET | {"attention_window": 4}),
    # These three see their padding.
    "convbert": ("convbert", "ConvBert", ENCODER | {"embedding_size": 8}),
    "fnet": ("fnet", "FNet", ENCODER),
    "funnel": ("funnel", "Funnel", FUNNEL | {"initializer_std": 0.5}),
}
# How each kind of SentencePiece model numbers its markers.
SENTENCEPIECE = {
    "XLMRoberta": {},
    "Llama": {"model_type": "bpe"},
    "T5": {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1},
    "XLNet": {"control_symbols": "<cls>,<sep>,<pad>,<mask>,<eod>,<eop>"},
    "Albert": {"pad_id": 0, "unk_id": 1, "bos_id": -1, "eos_id": -1}
    | {"control_symbols": "[CLS],[SEP],[MASK]"},
    "FNet": {"pad_id": 3, "control_symbols": "[CLS],[SEP],[MASK]"},
    "DebertaV2": {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3, "control_symbols": "[MASK]"}
    | {"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"},
}
BYTE_LEVEL = {
    **dict.fromkeys(("Roberta", "Bart", "Longformer"), "<s> <pad> </s> <unk> <mask>"),
    "Deberta": "[PAD] [CLS] [SEP] [UNK] [MASK]",
    "GPT2": "! ? <|endoftext|>",
}
WORD_PIECE = {
    "MPNet": "<s> <pad> </s> [UNK] <mask>",
    "Funnel": "<pad> <unk> <cls> <sep> <mask> <s> </s>",
}


def write_family(name, folder, **changes):
    """Its tokenizer states no limit. The test is skipped if this stack lacks the family."""
    kind, tokenizer, options = FAMILIES[name]
    known = transformers.models.auto.modeling_auto.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES
    if kind not in known:
        pytest.skip(f"transformers {transformers.__version__} has no classifier of the type {kind}")
    folder.mkdir(exist_ok=True)
    files = _write_vocabulary(tokenizer, folder)
    tokenizer = getattr(transformers, f"{tokenizer}TokenizerFast")(*map(str, files))
    tokenizer.save_pretrained(folder)
    common = {"id2label": dict(enumerate(LABELS)), "initializer_range": 0.5}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokenizer), **common | options | changes
    )
    torch.manual_seed(0)
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    return str(folder)


def _write_vocabulary(tokenizer, folder):
    if tokenizer in SENTENCEPIECE:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([*LETTERS, *(text for pair in PAIRS for text in pair)]),
            model_prefix=str(folder / "own"),
            vocab_size=90,
            hard_vocab_limit=False,
            num_threads=1,
            minloglevel=2,
            **SENTENCEPIECE[tokenizer],
        )
        return [folder / "own.model"]
    if tokenizer in BYTE_LEVEL:
        pieces = [*BYTE_LEVEL[tokenizer].split(), "\u0120", *LETTERS]
        (folder / "vocab.json").write_text(json.dumps({each: n for n, each in enumerate(pieces)}))
        (folder / "merges.txt").write_text("#version: 0.2\n")
        return [folder / "vocab.json", folder / "merges.txt"]
    markers = WORD_PIECE.get(tokenizer, "[PAD] [UNK] [CLS] [SEP] [MASK]").split()
    (folder / "vocab.txt").write_text("\n".join([*markers, *LETTERS, *(f"##{c}" for c in LETTERS)]))
    return [folder / "vocab.txt"]
