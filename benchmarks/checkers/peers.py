"""
Stand-ins for other checkers: their architectures with random weights, in torch's single precision.

Each reads what its peer would, in one pass for an answer or one for each sentence and chunk. All
count pieces with our tokenizer. They tell a cost, and nothing of accuracy.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch
import transformers
from more_itertools import chunked

import allennlp_coverage
from allennlp_coverage.runtime.checkers import pair_head
from allennlp_coverage.text.sentences import sentences
from checkers.releases import inputs_of
from checkers.sets import FITTED, TEST, Row, joined, sample

_ROWS = 2
# MiniCheck reads chunks of about so many words. The others are cut after so many pieces.
_CHUNK_WORDS, _MOST_PIECES = 400, 4096


def _flan_t5_base() -> torch.nn.Module:
    """Only the encoder, which is where HHEM reads its answer."""
    sizes = {"d_model": 768, "d_ff": 2048, "num_layers": 12, "num_heads": 12}
    config = transformers.T5Config(**sizes, feed_forward_proj="gated-gelu")
    return transformers.T5ForTokenClassification(config)


def _modernbert_base() -> torch.nn.Module:
    config = transformers.ModernBertConfig(reference_compile=False)
    return transformers.ModernBertForTokenClassification(config)


def _deberta_v3_large() -> torch.nn.Module:
    name, _, revision = pair_head().model.partition("@")
    config = transformers.AutoConfig.from_pretrained(name, revision=revision)
    config.update({"hidden_size": 1024, "pooler_hidden_size": 1024, "intermediate_size": 4096})
    config.update({"num_hidden_layers": 24, "num_attention_heads": 16})
    return transformers.DebertaV2ForSequenceClassification(config)


def _whole(row: Row) -> Iterator[str]:
    yield f"{row.get('question') or ''} {joined(row)} {row['text']}"


def _by_sentence_and_chunk(row: Row) -> Iterator[str]:
    source, text = joined(row), row["text"]
    words = source.split()
    for claim in sentences(text):
        for chunk in chunked(words, _CHUNK_WORDS):
            yield " ".join([*chunk, claim.of(text)])


class Peer(NamedTuple):
    make: Callable[[], torch.nn.Module]
    passes: Callable[[Row], Iterator[str]]


PEERS = {
    "flan-t5-base, for HHEM": Peer(_flan_t5_base, _whole),
    "ModernBERT-base, for LettuceDetect": Peer(_modernbert_base, _whole),
    "DeBERTa-v3-large, for MiniCheck": Peer(_deberta_v3_large, _by_sentence_and_chunk),
}


def _seconds(peer: Peer, rows: Sequence[Row]) -> float:
    name, _, revision = pair_head().model.partition("@")
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
    network = peer.make().eval()
    lengths = [len(tokenizer.tokenize(text)) for row in rows for text in peer.passes(row)]
    start = time.process_time()
    with torch.inference_mode():
        for length in lengths:
            network(torch.randint(1000, (1, min(length, _MOST_PIECES))))
    return time.process_time() - start


def measured() -> dict[str, dict[str, dict[str, float]]]:
    """The time of an answer. Ours counts all its work, and each peer only its network's."""
    rows = [row for name in FITTED for row in sample(name, TEST, _ROWS)]
    model = allennlp_coverage.load("default")
    start = time.process_time()
    model.check_many(inputs_of(rows))
    own = time.process_time() - start
    seconds = {"Default": own} | {name: _seconds(peer, rows) for name, peer in PEERS.items()}
    return {
        "answers": {
            name: {"milliseconds": 1000 * total / len(rows), "ratio": total / own}
            for name, total in seconds.items()
        }
    }
