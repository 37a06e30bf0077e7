from allennlp.data import Token

from allennlp_coverage.data.nli_reader import NliReader


class WholeText:
    """A tokenizer that shows exactly what was read."""

    def tokenize(self, text):
        return [Token(text)] if text else []


def read_metadata(path, predicting=False, **options):
    reader = NliReader(tokenizer=WholeText(), **options)
    if predicting:
        reader = reader.for_prediction()
    return [instance["metadata"].metadata for instance in reader.read(path)]


def read(path, **options):
    """Each row as (premise, hypothesis, label)."""
    return [
        (*row["premise_tokens"], *row["hypothesis_tokens"], row["gold_label"])
        for row in read_metadata(path, **options)
    ]
