"""QA-SRL Bank's JSON (FitzGerald et al. 2018), which the QA-SRL Gold Standard uses too."""

from collections.abc import Iterator
from typing import Any

from allennlp_coverage.data.errors import InputError, excerpt
from allennlp_coverage.data.json_nodes import Node
from allennlp_coverage.data.records import Record
from allennlp_coverage.data.treebank import detokenize
from allennlp_coverage.data.values import truth, whole_number


def read_bank_sentence(sentence: Node) -> Iterator[Record]:
    """A record for each question, whose id is `sentence:predicate:number`."""
    tokens = [each.expect(str, "a word") for each in sentence.member("sentenceTokens").items()]
    passage, offsets = detokenize(tokens)
    name = sentence.member("sentenceId").value
    for position, verb in sentence.member("verbEntries").members().items():
        for number, label in enumerate(verb.member("questionLabels").members().values()):
            answers = [
                _answer(span, passage, offsets)
                for judgment in label.member("answerJudgments").items()
                if truth(judgment.member("isValid").value, "isValid", judgment.where)
                for span in judgment.member("spans").items()
            ]
            values = {
                "passage": passage,
                "question": label.member("questionString").value,
                "answers": answers,
                "id": f"{name}:{position}:{number}",
            }
            yield Record(label.where, values)


def _answer(span: Node, passage: str, offsets: list[tuple[int, int]]) -> dict[str, Any]:
    match [whole_number(each.value) for each in span.items()]:
        case [int(first), int(stop)] if 0 <= first < stop <= len(offsets):
            start, end = offsets[first][0], offsets[stop - 1][1]
            return {"text": passage[start:end], "answer_start": start}
    raise InputError(
        f"{span.where}: expected a span of the sentence's {len(offsets)} tokens as "
        f"[first, one past the last], but found {excerpt(span.value)}."
    )
