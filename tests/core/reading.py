from pathlib import Path

from allennlp_coverage.rows.pairs import NliSchema
from allennlp_coverage.rows.questions import QaSchema

# Files that once were misread.
INPUTS = Path(__file__).parents[1] / "faults" / "inputs"


def pairs(path, purpose=None, **options):
    return list(NliSchema().with_options(**options).read(str(path), purpose))


def questions(path, **options):
    return list(QaSchema().with_options(**options).read(str(path)))


def read(path, **options):
    """Each row as (premise, hypothesis, label)."""
    return [row[:3] for row in pairs(path, **options)]


def read_questions(path, **options):
    """Each row as (passage, question, answers, the characters to train on)."""
    return [(row.passage, row.question, row.golds, row.span) for row in questions(path, **options)]
