from allennlp_coverage.data.readers import NliReader


def read(path, **options):
    """Each row of one file or several, as (premise, hypothesis, label)."""
    return [row[:3] for row in NliReader(**options).read_rows(path)]
