"""What the readers add to a schema's rows: tokens, their limits, lists of files and URLs."""

import functools
import gzip
import http.server
import json
import re
import threading

import pytest
from allennlp.data import Vocabulary
from allennlp.data.data_loaders import MultiProcessDataLoader

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.data.readers import NO_SPAN, NliReader, QaReader
from allennlp_coverage.data.vector_table import read_vectors
from tests.core.rows.test_qa_rows import row
from tests.core.rows.test_rows import labelled
from tests.core.tables.test_errors import CSV, RECORD
from tests.core.tables.test_fuzz import SAMPLES, check_damage
from tests.core.tables.test_layouts import JSONL, ROWS, TSV
from tests.core.tables.test_limits import bomb, refusal
from tests.core.tables.test_qa_layouts import LAYOUTS, QASRL, json_lines
from tests.data.reading import read

BAD_PAIRS = {
    "null sentence": (RECORD.replace('"a"', "null"), 1, "the premise is empty"),
    "half a character": (RECORD.replace('"a"', r'"\ud83d"'), 1, "half of a character"),
    "too many tokens": (CSV + "a " * 2001 + ",b,e\n", 3, "too many tokens.*`max_tokens`.*2,000"),
    "too many characters": (CSV + "a " * 10**6 + ",b,e\n", 3, "characters.*`max_tokens`"),
    "no spaces": (CSV + "!" * 30000 + ",b,e\n", 3, "over 1,000 characters without a space"),
}
BAD_QUESTIONS = {
    "a long passage": (json.dumps(row(context="a " * 50_001)), "too many tokens.*`max_tokens`"),
    "a long question": (json.dumps(row(question="a " * 501)), "`max_question_tokens`"),
    "no question": (json_lines([row(), row(question=" ")]), "line 2: the question is empty"),
}


def token_spans(path):
    """The first and the last token to train on, for each question."""
    instances = QaReader().read(path)
    return [
        (each["span_start"].sequence_index, each["span_end"].sequence_index) for each in instances
    ]


@pytest.mark.parametrize(("content", "line", "cause"), BAD_PAIRS.values(), ids=BAD_PAIRS)
def test_a_bad_sentence_is_named(write, content, line, cause):
    path = write(content)
    for reader in (NliReader(), NliReader(skip_empty=True).for_prediction()):
        with pytest.raises(InputError, match=f"^{re.escape(path)}, line {line}: .*{cause}"):
            list(reader.read(path))


@pytest.mark.parametrize(("content", "message"), BAD_QUESTIONS.values(), ids=BAD_QUESTIONS)
def test_a_bad_question_is_named(write, content, message):
    with pytest.raises(InputError, match=rf"pairs\.txt.*{message}"):
        token_spans(write(content))


@pytest.mark.parametrize(
    ("content", "spans"),
    [
        (QASRL, [(0, 0), (4, 10), (16, 18), (NO_SPAN, NO_SPAN)]),
        (json.dumps(row("at s", 5)), [(1, 2)]),
        ("context,question,answer\nRene\u0301-Paul left,Who?,Paul\n", [(2, 2)]),
        ("context,question,answer\nShe won a Nobel\u00a0Prize.,What?,Nobel Prize\n", [(3, 4)]),
    ],
    ids=["QA-SRL", "parts of tokens", "separate accents", "another space"],
)
def test_the_tokens_that_an_answer_touches_are_trained_on(write, content, spans):
    assert token_spans(write(content)) == spans


def test_a_url(write, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    write(gzip.compress(JSONL.encode()), "pairs.jsonl.gz")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            assert read(f"http://127.0.0.1:{server.server_port}/pairs.jsonl.gz") == ROWS
        finally:
            server.shutdown()


def test_several_files_of_different_layouts(write):
    assert read([write(TSV, "a"), write(JSONL, "b")]) == ROWS + ROWS


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [("de", "z.B. ein Haus.", ["z.B.", "ein", "Haus", "."]), ("zh", "猫在睡觉", list("猫在睡觉"))],
)
def test_a_language_has_its_own_words(language, text, words):
    assert NliReader(language=language).text_to_instance(text, text)["premise"].words == words
    assert QaReader(language=language).text_to_instance(text, text)["passage"].words == words


def test_an_unknown_language_is_refused():
    with pytest.raises(InputError, match="'german' cannot be used"):
        NliReader(language="german")


def test_several_files_of_questions(write):
    path = write(gzip.compress(LAYOUTS["SQuAD"].encode()), "squad.json.gz")
    assert token_spans([path, write(LAYOUTS["Hugging Face"])]) == [(3, 4), (4, 4), (8, 8)] * 2


def test_label_order_does_not_come_from_the_file(write):
    instances = NliReader().read(write(labelled("c", "c", "not_entailment")))
    labels = Vocabulary.from_instances(instances).get_index_to_token_vocabulary("labels")
    assert labels == {0: "entailment", 1: "neutral", 2: "contradiction"}


def test_workers_share_the_rows(write):
    loader = MultiProcessDataLoader(
        NliReader(), write(labelled(*"enc" * 3)), batch_size=2, num_workers=2
    )
    premises = [instance["premise"][0].text for instance in loader.iter_instances()]
    assert sorted(premises) == [f"p{n}" for n in range(9)]


def vectors(path):
    return read_vectors(path, [])


@pytest.mark.parametrize(
    ("name", "read_file", "sample"),
    [
        ("lines", NliReader(numeric_labels=["e", "n", "c"]).read, SAMPLES["lines"][1]),
        ("SQuAD", QaReader().read, LAYOUTS["SQuAD"]),
        ("vectors", vectors, "2 3\ncat 0.1 -2 3e-1\n. . . 1 2 3\n"),
    ],
    ids=range(3),
)
def test_a_damaged_file_gives_tokens_or_a_message(name, read_file, sample, write):
    check_damage(read_file, sample, name, write)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_an_endless_line_of_vectors(write):
    said = refusal(vectors, write(bomb(b"", b"a"), "bomb.gz"), 200)
    assert "line 1: the line has over 20,000,000 characters" in said
