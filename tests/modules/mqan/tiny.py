import torch
from allennlp.data import Vocabulary

from allennlp_coverage.data.mqan_wording import END, NAMESPACE, START
from tests.helpers import build

SHAPE = {"hidden_dim": 20, "feedforward_dim": 12, "num_heads": 3, "num_layers": 2}
EVERYTHING = {
    "features": ["value", "value_2", "position", "position_2", "same_word"],
    "both_texts": True,
}
COVERAGES = {
    "none": "none",
    "paper": "paper",
    "embeddings": {"layer": "embeddings", **EVERYTHING},
    "encoder": {"layer": "encoder", **EVERYTHING},
}


def vocabulary(*words):
    return Vocabulary(tokens_to_add={NAMESPACE: [START, END, *words]})


def tiny(config, rows, words=("the", "a"), **options):
    """Like `build`, with two layers of uneven heads, no dropout, and few words to generate."""
    config["model"] |= {"shape": SHAPE, "max_decoding_steps": 6} | options
    model, reader, batch = build(config, rows, vocabulary(*words))
    return model.eval(), reader, batch


def start(model, batch):
    return model.encode(batch["context"], batch["question"], batch["word_ids"])


def overfit(model, batch):
    """Adam on one batch, with dropout off."""
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0
    model.train()
    for _ in range(300):
        optimizer.zero_grad()
        loss = model(**batch)["loss"]
        if loss < 0.03:
            break
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
    return model.eval()
