"""Tells the layouts of QA files apart, and gives a flat record for each question."""

from collections.abc import Iterator

from allennlp_coverage.data.columns import Columns
from allennlp_coverage.data.errors import place
from allennlp_coverage.data.json_files import read_json, starts_json
from allennlp_coverage.data.json_nodes import Node
from allennlp_coverage.data.qasrl_bank import read_bank_sentence
from allennlp_coverage.data.qasrl_text import is_qasrl_text, read_qasrl_text
from allennlp_coverage.data.records import Record, content_lines, json_record
from allennlp_coverage.data.tables import read_table


def read_qa_records(path: str, columns: Columns, encoding: str) -> Iterator[Record]:
    lines = content_lines(path, encoding)
    if starts_json(lines.peek()):
        for number, value in read_json(path, lines):
            yield from _json_records(Node(value, place(path, number)), columns)
    elif is_qasrl_text(lines):
        yield from read_qasrl_text(path, lines)
    else:
        yield from (Record(*row) for row in read_table(path, lines, columns))


def _json_records(node: Node, columns: Columns) -> Iterator[Record]:
    """`node` is a sentence of QA-SRL Bank, a flat record, or any level of SQuAD's nesting."""
    if node.find("sentenceTokens") or node.find("verbEntries"):
        yield from read_bank_sentence(node)
    elif questions := node.find("qas"):
        context = node.value.items()
        passage = {key: value for key, value in context if columns.candidates("passage", [key])}
        for question in questions.items():
            values = passage | question.expect(dict, "a JSON object")
            yield json_record(values, columns, question.where)
    elif (children := node.find("data") or node.find("paragraphs")) and not (
        columns.is_header(list(node.value)) or "annotations" in node.value
    ):
        for child in children.items():
            yield from _json_records(child, columns)
    else:
        yield json_record(node.value, columns, node.where)
