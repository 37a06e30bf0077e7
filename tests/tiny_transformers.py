import json
import shutil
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


def write_classifiers(tmp_path_factory):
    """Folders of random classifiers that read 200 pieces, each with its labels in another order."""
    bodies = write_transformers(tmp_path_factory)
    shape = SHAPE | {"num_hidden_layers": 2, "initializer_range": 0.5, "vocab_size": 60}
    relative = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "pooler_hidden_size": 8}
    folders = {}
    for kind, labels, options in (
        ("bert", "contradiction entailment neutral", {"max_position_embeddings": 200}),
        ("roberta", "NEUTRAL CONTRADICTION ENTAILMENT", {"max_position_embeddings": 202}),
        ("deberta-v2", "entailment contradiction neutral", relative),
    ):
        names = dict(enumerate(labels.split()))
        config = transformers.AutoConfig.for_model(kind, id2label=names, **shape, **options)
        folders[kind] = str(tmp_path_factory.mktemp(kind))
        model = transformers.AutoModelForSequenceClassification.from_config(config)
        model.save_pretrained(folders[kind])
        source = bodies.get(kind, bodies["bert"])
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, model_max_length=200)
        tokenizer.save_pretrained(folders[kind])
    return folders


def own_probabilities(name, pairs, **options):
    """Hugging Face's, one pair at a time, by each label in lower case."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    labels = [model.config.id2label[index].lower() for index in range(model.config.num_labels)]
    for premise, hypothesis, *_ in pairs:
        logits = model(**tokenizer(premise, hypothesis, return_tensors="pt", **options)).logits
        yield dict(zip(labels, logits[0].softmax(0).tolist(), strict=True))


def relabelled(source, folder, labels, **changes):
    """A copy whose config names other labels, of the same number."""
    shutil.copytree(source, folder)
    config = json.loads((folder / "config.json").read_text())
    config["id2label"] = dict(enumerate(labels))
    del config["label2id"]
    (folder / "config.json").write_text(json.dumps(config | changes))
    return str(folder)
