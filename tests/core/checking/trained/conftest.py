import pytest

from allennlp_coverage.runtime.deberta import Deberta
from allennlp_coverage.runtime.trained import vocabulary_of


@pytest.fixture(scope="session")
def vocabulary(tiny_deberta):
    base = Deberta(tiny_deberta)
    return vocabulary_of(base.tokenizer_file, base.embeddings)
