import pytest

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.mqan_readers import MqanNliReader, MqanQaReader
from allennlp_coverage.data.mqan_wording import END, START
from tests.helpers import mqan_qa_config
from tests.modules.mqan.tiny import tiny

LENGTHS = "context,question,answer\na b c,q,a b\na b c d,q,a\na b c,r,a b c\n"


def wording(instance):
    words = instance["metadata"].metadata["words"]
    assert all((each[0], each[-1]) == (START, END) for each in words.values())
    return [" ".join(each[1:-1]) for each in words.values()]


def test_the_wording_of_both_tasks():
    assert wording(MqanNliReader().text_to_instance("A Cat.", "It's here", "E")) == [
        'premise : " a cat . "',
        'hypothesis : " it \'s here " -- entailment , neutral , or contradiction ?',
        "entailment",
    ]
    instance = MqanQaReader().text_to_instance("Who?", "Ada's cat.", ["Ada's", "cat"])
    assert wording(instance) == ["ada 's cat .", "who ?", "ada 's"]


def test_a_row_numbers_its_own_words_from_the_vocabularys_size():
    rows = [("dog or cat", "the Cat cat", ["dog cat bird"]), ("x", "y", ["x"])]
    ids = tiny(mqan_qa_config(), rows, words=["the"])[2]["word_ids"]
    assert ids["context"].tolist() == [[2, 4, 5, 5, 3], [2, 5, 3, 0, 0]]
    assert ids["question"].tolist() == [[2, 6, 7, 5, 3], [2, 6, 3, 0, 0]]
    assert ids["answer"].tolist() == [[2, 6, 5, 1, 3], [2, 6, 3, 0, 0]]


def test_training_counts_the_long_rows_that_it_skips(write, caplog):
    reader = MqanQaReader(skip_context_over=3, skip_answer_over=2)
    assert len(list(reader.read(write(LENGTHS)))) == 1
    assert (
        "1 whose context is over 3 tokens (first: line 3), 1 whose answer is over 2" in caplog.text
    )
    assert len(list(reader.for_prediction().read(write(LENGTHS)))) == 3
    with pytest.raises(InputError, match="no row is usable: 3 whose context"):
        list(MqanQaReader(skip_context_over=2).read(write(LENGTHS)))


def test_the_configs_skip_nothing_at_evaluation():
    config = mqan_qa_config()
    assert config["dataset_reader"]["skip_context_over"] == 400
    assert config["validation_dataset_reader"].keys() == {"type", "token_indexers"}
