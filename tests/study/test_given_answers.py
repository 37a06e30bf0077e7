"""Another system's file gives the same answers in any layout, or a message with the cause."""

import json

import numpy
import pandas
import pytest

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.study.given_answers import read_given_answers
from allennlp_coverage.study.sets import NLI, ExampleSet

E, N, C = "entailment", "neutral", "contradiction"
WITH_IDS = "id,premise,hypothesis,label\n1,p,a,e\n2,p,b,n\n9,p,z,-\n3,p,c,n\n"
WITHOUT_IDS = "premise,hypothesis,label\np,a,e\np,b,n\np,z,-\np,c,n\n"
CHANCES = [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6], [0.25, 0.5, 0.25]]


@pytest.fixture
def read(write):
    def read(text, examples=WITH_IDS, labels=None, **options):
        example_set = ExampleSet("Test", [write(examples)], {"labels": labels}, NLI)
        path = text if text.endswith((".xlsx", ".parquet")) else write(text, "answers")
        return read_given_answers(path, example_set, options)

    return read


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        "entailment\ncontradiction\nneutral\n",
        "\ufeffENTAILMENT\r\n\r\nc\r\nneutral\r\nNeutral",
        "prediction\nentailment\ncontradiction\nneutral\n",
        "My system\n\nID;Predicted label\n3;neutral\n;\n1;Entailment\n2;contradiction\n",
        "id\tlabel\tprediction\n2\tn\tc\n9\t-\te\nid\tlabel\tprediction\n1.0\te\te\n3\tn\tn\n",
        "prediction,gold\nentailment,entailment\ncontradiction,neutral\nneutral,neutral\n",
        lines({"id": 3, "label": N}, {"id": "2", "label": C}, {"id": 1, "label": E}),
        json.dumps(
            [{"label": E, "score": 0.9}, {"label": C, "score": 1}, {"label": N, "score": 1}]
        ),
    ],
)
def test_labels(text, read):
    assert read(text) == ([E, C, N], [], None)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (lines(*({"probabilities": {E: e, "NEUTRAL": n, C: c}} for e, n, c in CHANCES)), {}),
        (lines(*({"probs": row} for row in CHANCES)), {"numeric_labels": [E, N, C]}),
        ("contradiction,entailment,neutral\n.1,.7,.2\n.6,.1,.3\n.25,.25,.5\n", {}),
        ("id;P(e);p_neutral;Contradiction prob\n3;0,25;0,5;0,25\n1;70%;20%;10%\n2;0,1;0,3;0,6", {}),
        ("prob_0,prob_1,prob_2\n.1,.2,.7\n.6,.3,.1\n.25,.5,.25\n", {"numeric_labels": [C, N, E]}),
        ("probabilities\n" + "".join(f'"{dict(e=e, n=n, c=c)}"\n' for e, n, c in CHANCES), {}),  # noqa: C408
    ],
)
def test_probabilities(text, options, read):
    given, labels, probabilities = read(text, **options)
    assert given == [E, C, N]
    assert probabilities[:, [labels.index(n) for n in (E, N, C)]] == pytest.approx(
        numpy.array(CHANCES)
    )


@pytest.mark.parametrize(("suffix", "save"), [("xlsx", "to_excel"), ("parquet", "to_parquet")])
def test_other_tables(suffix, save, read, tmp_path):
    frame = pandas.DataFrame(CHANCES, columns=[E, N, C]).assign(id=[1, 2, 3])[::-1]
    getattr(frame, save)(tmp_path / f"a.{suffix}", index=False)
    assert read(str(tmp_path / f"a.{suffix}")).probabilities == pytest.approx(numpy.array(CHANCES))


def test_one_probability_of_two(read):
    assert read("p_entailment\n.9\n.2\n.6\n").given == [E, "non-entailment", E]
    examples = "premise,hypothesis,label\na,b,0\na,c,1\n"
    given, labels, chances = read("prob_1\n.8\n.3\n", examples, ["0", "1"])
    assert (given, chances[0, labels.index("0")]) == (["1", "0"], pytest.approx(0.2))
    assert read("1\n0\n", examples, ["0", "1"]).given == ["1", "0"]
    assert read("0,1\n0,1\n1,0\n", examples, ["0", "1"]).given == ["1", "0"]


def test_ids_that_the_set_repeats_need_its_order(read):
    examples = WITH_IDS.replace("\n3,", "\n1,")
    assert read("id,label\n1,e\n2,c\n9,e\n1,n\n", examples).given == [E, C, N]
    with pytest.raises(InputError, match="'1' is used for several rows"):
        read("id,label\n1,e\n1,n\n2,c\n", examples)


@pytest.mark.parametrize(
    ("text", "examples", "cause"),
    [
        ("id,label\n1,e\n3,e\n", WITH_IDS, "'2' is missing"),
        ("id,label\n1,e\n2,e\n3,e\nx,e\n", WITH_IDS, "'x' is surplus"),
        ("id,label\n1,e\n3,e\n3,e\n", WITH_IDS, "'2' is missing; '3' is repeated"),
        ("id,label\n1,e\n,e\n3,e\n", WITH_IDS, "line 3: the row has no id"),
        ("e\ne\n", WITH_IDS, "has 2 rows, but Test has 3, or 4 .* no answer is left for .*line 5"),
        ("e\n" * 5, WITH_IDS, "first surplus one is .*answers, line 5"),
        ("id,label\n0,e\n2,e\n1,e\n", WITHOUT_IDS, "out of order"),
        ("id,label\na,e\nb,e\nb,e\n", WITHOUT_IDS, "'b' is repeated"),
        ("gold,label\nn,e\ne,e\nn,e\n", WITHOUT_IDS, "its gold label is neutral, not entailment"),
        ("hypothesis,label\nA.,e\nc,e\nb,e\n", WITHOUT_IDS, "its hypothesis is 'c', not 'b'"),
        ("0\n1\n2\n", WITH_IDS, "number their labels differently"),
        (lines(*({"probs": row} for row in CHANCES)), WITH_IDS, "number their labels differently"),
        ("label\ne\nyes\ne\n", WITH_IDS, "line 3: the label 'yes'"),
        ("id,label\n1,e\n2,\n3,e\n", WITH_IDS, "line 3: the row has no answer"),
        ("p_e,p_n,p_c\n2.5,-1,0\n", WITH_IDS, "Logits need"),
        ("p_e,p_n,p_c\nnan,1,0\n", WITH_IDS, "from 0 to 1"),
        ("p_e,p_n\n.5,.2\n", WITH_IDS, "sum to 0.7"),
        ("label,p_e,p_n\ne,1,0\nn,1,0\nn,1,0\n", WITH_IDS, "equal the gold in every row"),
        (
            lines({"label": E, "probs": {E: 1}}, {"label": E}, {"label": E}),
            WITH_IDS,
            "line 2: it has",
        ),
        ("1,entailment\n2,neutral\n3,neutral\n", WITH_IDS, "a header that names the answer"),
    ],
)
def test_refusals(text, examples, cause, read):
    with pytest.raises(InputError, match=cause):
        read(text, examples)


def test_scores_of_any_scale_keep_their_order(read):
    lists = "qtext,atext,label\nq,a,0\nq,b,1\nq,c,0\n"
    found = read("label;score\n0;9000,5\n1;9001\n0;\u221250\n", lists, ["0", "1"])
    assert found.probabilities[:, found.labels.index("1")].argsort().tolist() == [2, 0, 1]
    with pytest.raises(InputError, match="may mark thousands"):
        read("label;score\n0;1,200\n1;3\n0;5\n", lists, ["0", "1"])


def listed(chances, answers):
    return lines(
        *({"prediction": one, "probs": row} for one, row in zip(answers, chances, strict=True))
    )


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1]])
def test_the_answers_tell_the_order_of_listed_probabilities(order, read):
    _, labels, chances = read(listed(numpy.array(CHANCES)[:, order].tolist(), [E, C, N]))
    assert chances[:, [labels.index(each) for each in (E, N, C)]].tolist() == CHANCES


@pytest.mark.parametrize("text", [listed(CHANCES, [E, E, N]), listed(CHANCES[:1] * 3, [E] * 3)])
def test_where_they_do_not_the_list_is_refused(text, read):
    with pytest.raises(InputError, match=r"do not tell its order.*numeric_labels"):
        read(text)
    assert read(text, numeric_labels=[E, N, C]).labels == [E, N, C]


def test_gold_labels_of_unknown_meaning_still_show_rows_out_of_order(read):
    assert read("gold,prediction\n7,e\n8,c\n8,n\n", WITHOUT_IDS).given == [E, C, N]
    with pytest.raises(InputError, match="Put the rows in the set's order"):
        read("gold,prediction\n8,c\n8,n\n7,e\n", WITHOUT_IDS)
