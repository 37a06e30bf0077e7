import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_coverage.checking.reader import DocumentReader
from allennlp_coverage.checking.scorers.trained import scorer
from allennlp_coverage.checking.scorers.trained.coverage import FEATURES
from allennlp_coverage.checking.scorers.trained.targets import targets_of
from allennlp_coverage.checking.scorers.trained.windows import LONGEST_WINDOW, ROLES, Windows
from allennlp_coverage.checking.tasks import Planner
from tests.core.checking.test_claims import PIECES as MARKUP
from tests.tiny_deberta import PIECES

FILLER = [f"The bank shut in {year}." for year in range(1800, 2000)]


def read(vocabulary, evidence=3, **row):
    """A row's document, task and windows."""
    (document,) = DocumentReader(labelled="label" in row).read([row])
    task = Planner("en").plan(document, evidence).overall
    return document, task, list(Windows(vocabulary, FEATURES).of(task))


def shown(window):
    return " ".join(PIECES[each] for each in window.ids).replace(" ##", "")


def test_a_source_that_fits_is_read_whole_with_the_question_and_every_claim(vocabulary):
    row = {
        "source": ["Tea is hot.", "It rained."],
        "question": "Is it?",
        "text": "Yes. **Cold** [1].",
    }
    *_, (window,) = read(vocabulary, **row)
    assert shown(window) == "[CLS] tea is hot . | it rained . [SEP] is it ? yes . cold . [SEP]"
    assert window.features.shape == (len(window.ids), len(ROLES) + len(FEATURES))
    assert len(window.lines) == 2


def test_a_long_source_gives_a_paraphrase_with_its_neighbours_in_order(vocabulary):
    source = " ".join([*FILLER[:150], "A kitten!", *FILLER[150:]])
    *_, (window,) = read(vocabulary, source=source, text="Cat.")
    assert "in 1949 . a kitten ! the bank shut in 1950" in shown(window)
    assert "1999" not in shown(window)


def test_a_word_that_the_window_left_out_is_still_covered_by_the_source(vocabulary):
    years = " ".join(map(str, range(1800, 1830)))
    source = " ".join(f"{each} {'It has hot tea. ' * 3}" for each in FILLER).replace(
        "bank", "x" * 20
    )
    *_, (window,) = read(vocabulary, source=source, text=years)
    ((_, places),) = window.lines
    table = dict(zip(ROLES + FEATURES, window.features[places].T, strict=True))
    assert (table["same_word"].min(), table["source_word"].min()) == (-1, 1)
    assert table["sees_a_part"].all()


def test_all_has_every_passage_read(vocabulary):
    _, task, windows = read(vocabulary, "all", source=" ".join(FILLER), text="Tea.")
    assert sorted(n for each in windows for n in each.passages) == [
        *range(len(task.sources.passages))
    ]


TEXTS = st.lists(st.sampled_from([*MARKUP, "x" * 90, "tea " * 150]), max_size=20).map("".join)


@given(TEXTS, TEXTS, TEXTS)
def test_no_window_is_too_long_and_no_word_of_a_claim_is_left_out(
    vocabulary, source, question, text
):
    _, task, windows = read(vocabulary, source=source, question=question, text=f"Milk. {text}")
    assert all(len(each.ids) <= LONGEST_WINDOW for each in windows)
    lines = [line for each in windows for line, _ in each.lines]
    assert {line.claim for line in lines} == set(range(len(task.claims)))
    places = {at for line in lines for span in line.pieces.places for at in range(*span)}
    letters = {at for each in task.claims for at in range(*each.span) if task.text[at] in "teax"}
    assert letters <= places


@pytest.mark.parametrize(
    ("gold", "lines", "pieces"),
    [
        ({"label": "supported"}, [0, 0], [0, 0, 0, 0]),
        ({"label": "unsupported"}, [numpy.nan] * 2, [numpy.nan] * 4),
        ({"label": "unsupported", "spans": [[20, 24]]}, [0, 1], [0, 0, 1, 0]),
    ],
)
def test_only_what_a_row_states_is_a_target(vocabulary, gold, lines, pieces):
    document, task, (window,) = read(
        vocabulary, source="Tea.", text="Tea is hot. Milk is cold.", **gold
    )
    targets = [targets_of(document, task, line) for line, _ in window.lines]
    numpy.testing.assert_equal([each.line[scorer.WRONG] for each in targets], lines)
    numpy.testing.assert_equal(targets[1].pieces, pieces)
