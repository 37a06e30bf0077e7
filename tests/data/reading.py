from allennlp.data import Token

from allennlp_coverage.data.readers import NO_SPAN, NliReader, QaReader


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


def read_questions(path, **options):
    """Each row as (passage, question, answers, the first and last token to train on)."""
    reader = QaReader(**options)
    rows = zip(reader.read(path), reader.read_rows(path), strict=True)
    questions = []
    for instance, asked in rows:
        row = instance["metadata"].metadata
        span = instance["span_start"].sequence_index, instance["span_end"].sequence_index
        span = None if span == (NO_SPAN, NO_SPAN) else span
        questions.append((row["original_passage"], asked.question, row["answer_texts"], span))
    return questions
