"""A pair's two texts as they were written, for a model that has its own tokenizer."""

from allennlp.data.fields import MetadataField


class PairField(MetadataField):
    """A bucket sampler sorts by its `length`: characters, until a model has counted its pieces."""

    __slots__ = ["length"]

    def __init__(self, premise: str, hypothesis: str, where: str) -> None:
        super().__init__({"premise": premise, "hypothesis": hypothesis, "where": where})
        self.length = len(premise) + len(hypothesis)

    def __len__(self) -> int:
        return self.length
