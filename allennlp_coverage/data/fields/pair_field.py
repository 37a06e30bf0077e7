"""A pair's two texts as they were written, for a model that has its own tokenizer."""

from allennlp.data.fields import MetadataField


class PairField(MetadataField):
    """Its length is that of both texts, so a bucket sampler can sort by it."""

    __slots__ = ()

    def __init__(self, premise: str, hypothesis: str, where: str) -> None:
        super().__init__({"premise": premise, "hypothesis": hypothesis, "where": where})

    def __len__(self) -> int:
        return len(self.metadata["premise"]) + len(self.metadata["hypothesis"])
