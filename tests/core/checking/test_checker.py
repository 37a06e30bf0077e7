import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from allennlp_coverage.checking import tasks
from allennlp_coverage.common.errors import InputError
from tests.core.checking.literal import Literal, check, check_many
from tests.core.checking.test_claims import PIECES

SHOP = ["Returns take 30 days. Refunds go to the card.", "Orders over $60 ship free."]


def evidence(claim):
    return [(each["source"], each["text"]) for each in claim["evidence"]]


def test_each_claim_has_its_verdict_evidence_and_spans():
    text = (
        "Hi! Refunds go to the card. Returns take 90 days. Orders ship with a gift. Zebras graze."
    )
    checked = check(SHOP, text)
    assert [
        (each["verdict"], [text[start:end] for start, end in each["spans"]])
        for each in checked["claims"]
    ] == [
        ("skipped", []),
        ("supported", []),
        ("contradicted", ["Returns take 90 days."]),
        ("unsupported", ["Orders ship with a gift."]),
        ("unsupported", ["Zebras graze."]),
    ]
    assert evidence(checked["claims"][1]) == [("1", "Refunds go to the card.")]
    assert evidence(checked["claims"][4]) == []
    assert (checked["verdict"], checked["share_supported"]) == ("unsupported", 0.25)
    assert checked["support"] == 0


@pytest.mark.parametrize(
    ("source", "claim", "premise"),
    [
        ("# Basic\n\nCosts $10.\n\n# Pro\n\nCosts $25.", "Pro costs $25.", "Pro: Costs $25."),
        (
            "Kite is old. It has 4 ports. Heron is new. It has 8 ports.",
            "Heron has 8 ports.",
            "Heron is new. It has 8 ports.",
        ),
        (
            [{"name": "Kite", "text": "Has 4 ports."}, {"name": "Heron", "text": "Has 8 ports."}],
            "Heron has 8 ports.",
            "Heron: Has 8 ports.",
        ),
    ],
)
def test_a_passage_is_read_with_its_own_subject(source, claim, premise):
    backend = Literal()
    check(source, claim, backend=backend)
    assert backend.read == [(premise, claim)]


def test_the_model_is_shown_the_gap_and_no_question():
    backend = Literal()
    check(
        "Ana sings well. It rained. Tom dances.",
        "Ana sings very well and Tom dances.",
        "Is Zed here?",
        backend=backend,
    )
    assert backend.read[0] == (
        "Ana sings well. [...] Tom dances.",
        "Ana sings very well and Tom dances.",
    )


def test_a_short_answer_is_read_after_its_question():
    backend = Literal()
    checked = check("Milk is free. Tea is dear.", "$9", "What does tea cost?", backend=backend)
    assert backend.read == [("Tea is dear.", "What does tea cost? $9")]
    assert checked["verdict"] == "unsupported"


def test_a_citation_is_checked_against_its_own_source():
    (claim,) = check(SHOP, "Refunds go to the card [1][2][3].")["claims"]
    assert claim["verdict"] == "supported"
    assert [each["verdict"] for each in claim["citations"]] == [
        "supported",
        "unsupported",
        "skipped",
    ]


def test_a_files_name_cites_all_of_its_chunks():
    names, texts = ["a.md", "a.md", "a.md", "b.md"], ["Tea is hot.", *SHOP, "Milk is cold."]
    source = [{"name": name, "text": text} for name, text in zip(names, texts, strict=True)]
    checked = check(source, "Refunds go to the card [a.md]. Milk is cold [a.md].")
    cited = [claim["citations"][0] for claim in checked["claims"]]
    assert [(each["verdict"], each["source_index"]) for each in cited] == [
        ("supported", 1),
        ("unsupported", 0),
    ]


@pytest.mark.parametrize("source", ["", [], None, " ... "])
def test_nothing_supports_nothing(source):
    assert check(source, "Tea is free.")["verdict"] == "unsupported"
    assert check(source, "I don't know.")["verdict"] == "no_claims"


def test_the_threshold_moves_the_verdict():
    verdicts = [check(SHOP, "Returns take 30 days.", threshold=t)["verdict"] for t in (0.9, 0.99)]
    assert verdicts == ["supported", "unsupported"]


def test_a_long_claim_and_a_long_sentence_are_read_in_parts():
    words = [f"word{letter}{other}" for letter in "abcdefgh" for other in "klmnopqr"]
    source = " ".join(words) + "."
    assert check(source, " ".join(words[-3:]), backend=Literal(40))["verdict"] == "supported"
    backend = Literal(40)
    assert check(source, " ".join([*words, "zebra"]), backend=backend)["verdict"] == "unsupported"
    assert {word for _, read in backend.read for word in read.split()} >= {*words}


def test_ten_times_the_longest_sentence_is_ten_times_the_work():
    class Counting(Literal):
        words = 0

        def fits(self, row):
            self.words += len(row.hypothesis.split())
            return super().fits(row)

    work = []
    for length in (500, 5000):
        backend = Counting(100)
        check("Tea is hot.", " ".join(f"tea{n}" for n in range(length)), backend=backend)
        work.append(backend.words)
    assert work[1] < 12 * work[0]


def test_rows_that_alternate_among_sources_index_each_once(monkeypatch):
    indexed, index = [], tasks.SourceIndex
    monkeypatch.setattr(tasks, "SourceIndex", lambda *a: indexed.append(a) or index(*a))
    sources = [f"Tea costs {n} euros.{' ' * 500_000}" for n in range(3)]
    check_many([{"source": each, "text": "Tea costs 1 euro."} for each in sources * 4])
    assert len(indexed) == 3


def test_all_reads_each_passage_and_a_repeated_pair_is_read_once():
    backend = Literal()
    check_many([{"source": SHOP, "text": "Returns take 30 days."}] * 40, backend, evidence="all")
    assert len(backend.read) == 3


TEXTS = st.lists(st.sampled_from([*PIECES, "Tea: ", "{", '"', "}"]), max_size=30).map("".join)


@given(
    st.lists(
        st.fixed_dictionaries(
            {"source": st.lists(TEXTS, max_size=3), "text": TEXTS.map("Tea. {}".format)}
        ),
        min_size=1,
        max_size=4,
    )
)
def test_offsets_slice_and_a_row_is_the_same_in_any_batch(rows):
    for row, checked in zip(rows, check_many(rows), strict=True):
        assert checked == check(**row)
        assert 0 <= checked["support"] <= 1
        for claim in checked["claims"]:
            assert row["text"][slice(*claim["offsets"])] == claim["text"]
            for each in claim["evidence"]:
                assert row["source"][each["source_index"]][slice(*each["offsets"])] == each["text"]


@pytest.mark.parametrize(
    "table",
    [
        json.dumps({"user_input": "Why?", "retrieved_contexts": SHOP, "response": "Orders ship."}),
        json.dumps({"input": "Why?", "retrieval_context": SHOP, "actual_output": "Orders ship."}),
        f'context,answer\n"{SHOP}",Orders ship.\n',
        "Context;Answer\n\n{};Orders ship.\n".format(str(SHOP).replace("', '", "' '")),
        f"input,actual_output,retrieval_context\nWhy?,Orders ship.,{'|'.join(SHOP)}\n",
    ],
)
def test_a_list_of_passages_is_read_as_people_save_it(table, write):
    (checked,) = check_many(write(table))
    assert evidence(checked["claims"][0]) == [("2", SHOP[1])]


def test_a_bad_row_gets_its_error_and_the_others_their_answers(write):
    good = json.dumps({"source": "Tea is hot.", "text": "Tea is hot."})
    lines = [good, '{"source": "a", "text": ""}', '{"source": "a"}', '{"source": ', good]
    checked = check_many(write("\n".join(lines)))
    assert [each["verdict"] for each in checked] == ["supported", *["error"] * 3, "supported"]
    assert "line 2: the text is empty" in checked[1]["error"]
    with pytest.raises(InputError, match="text"):
        check_many(write("source,txet\na,b\n"))
