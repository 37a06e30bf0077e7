"""A random DeBERTa-v3 for inference, and a checker on it. Neither needs torch."""

import json
import string

import numpy
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from allennlp_coverage.checking.scorers.head import Head
from allennlp_coverage.checking.scorers.trained.adapter import Adapter
from allennlp_coverage.checking.scorers.trained.coverage import FEATURES
from allennlp_coverage.checking.scorers.trained.scorer import OUTPUTS
from allennlp_coverage.checking.scorers.trained.windows import ROLES

WIDTH, LAYERS, BUCKETS, RANK = 16, 2, 16, 2
WORDS = "the a in is it has tea milk hot cold bank shop shut costs cat kitten dog rained".split()
CHARACTERS = string.ascii_lowercase + string.digits
PIECES = [
    *("[PAD]", "[CLS]", "[SEP]", "[UNK]"),
    *WORDS,
    *(each for each in CHARACTERS + string.punctuation if each not in WORDS),
    *(f"##{each}" for each in CHARACTERS),
]
CONFIG = {
    "model_type": "deberta-v2",
    "id2label": {"0": "contradiction", "1": "entailment", "2": "neutral"},
    "vocab_size": len(PIECES),
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "pooler_hidden_size": WIDTH,
    "num_hidden_layers": LAYERS,
    "num_attention_heads": 2,
    "hidden_act": "gelu",
    "layer_norm_eps": 1e-7,
    "max_position_embeddings": 512,
    "norm_rel_ebd": "layer_norm",
    "pos_att_type": ["p2c", "c2p"],
    "position_biased_input": False,
    "position_buckets": BUCKETS,
    "relative_attention": True,
    "share_att_key": True,
    "type_vocab_size": 0,
}


def write_deberta(folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(CONFIG))
    save_file(_weights(), folder / "model.safetensors", {"format": "pt"})
    tokenizer = Tokenizer(models.WordPiece({each: n for n, each in enumerate(PIECES)}))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    tokenizer.save(str(folder / "tokenizer.json"))
    return str(folder)


def _weights():
    """A kitten is much like a cat."""
    normal = numpy.random.default_rng(0).normal
    words = normal(size=(len(PIECES), WIDTH))
    words[PIECES.index("kitten")] = words[PIECES.index("cat")] + normal(0, 0.1, WIDTH)
    found = {
        "deberta.embeddings.word_embeddings.weight": words,
        "deberta.encoder.rel_embeddings.weight": normal(size=(2 * BUCKETS, WIDTH)),
        "classifier.weight": normal(size=(3, WIDTH)),
        "classifier.bias": normal(size=3),
    }
    denses, norms = ["pooler.dense"], ["deberta.embeddings.LayerNorm", "deberta.encoder.LayerNorm"]
    for layer in (f"deberta.encoder.layer.{n}" for n in range(LAYERS)):
        denses += [f"{layer}.attention.self.{each}_proj" for each in ("query", "key", "value")]
        denses += [
            f"{layer}.{each}.dense" for each in ("attention.output", "intermediate", "output")
        ]
        norms += [f"{layer}.{each}.LayerNorm" for each in ("attention.output", "output")]
    found |= {f"{name}.weight": normal(0, 0.25, (WIDTH, WIDTH)) for name in denses}
    found |= {f"{name}.weight": normal(1, 0.1, WIDTH) for name in norms}
    found |= {f"{name}.bias": normal(0, 0.1, WIDTH) for name in denses + norms}
    return {name: each.astype(numpy.float32) for name, each in found.items()}


def random_head(model):
    """A checker whose adapter is random too. It takes every text for a claim."""
    shapes = dict.fromkeys(("early_coverage", "late_coverage"), (WIDTH, len(ROLES + FEATURES)))
    shapes |= {"output.weight": (len(OUTPUTS), WIDTH)}
    parts = ("project", "mix", "widen", "narrow")
    for name in ("pooler", *(f"layers.{n}.{part}" for n in range(LAYERS) for part in parts)):
        outputs = 3 * WIDTH if name.endswith("project") else WIDTH
        shapes |= {f"{name}.down": (RANK, WIDTH), f"{name}.up": (outputs, RANK)}
    normal = numpy.random.default_rng(1).normal
    weights = {name: normal(0, 0.2, shape) for name, shape in shapes.items()}
    weights["output.bias"] = numpy.array([0, 0, 0, -9, -9])
    return Head(
        model, {"bias": 0.0, "entailment": 4.0}, adapter=Adapter([*FEATURES], weights).packed()
    )
