import json
import string

import torch
import transformers

SHAPE = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
LETTERS = string.ascii_lowercase


def write_transformers(tmp_path_factory):
    """Folders of random models that read 16 pieces. Most pieces are a letter."""
    torch.manual_seed(0)
    bert, roberta = map(tmp_path_factory.mktemp, ("bert", "roberta"))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", *LETTERS]
    pieces += [f"##{letter}" for letter in LETTERS]
    (bert / "vocab.txt").write_text("\n".join(pieces))
    config = transformers.BertConfig(len(pieces), max_position_embeddings=16, **SHAPE)
    transformers.BertModel(config).save_pretrained(bert)
    (bert / "tokenizer_config.json").write_text('{"model_max_length": 16}')

    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "\u0120", *LETTERS, *"',()"]
    (roberta / "vocab.json").write_text(json.dumps({each: n for n, each in enumerate(pieces)}))
    (roberta / "merges.txt").write_text("#version: 0.2\n")
    config = transformers.RobertaConfig(vocab_size=len(pieces), max_position_embeddings=18, **SHAPE)
    transformers.RobertaModel(config).save_pretrained(roberta)
    return {"bert": str(bert), "roberta": str(roberta)}
