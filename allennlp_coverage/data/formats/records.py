"""A row as named values, and how a JSON object becomes one."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from allennlp_coverage.data.formats.columns import Columns
from allennlp_coverage.data.formats.json_files import Node


class Record(NamedTuple):
    # The file and line, for messages.
    where: str
    # By field. A field that the row has no column for is absent.
    values: dict[str, Any]
    # By field, the `name_key` of its column.
    names: Mapping[str, str] = MappingProxyType({})


def json_record(given: object, columns: Columns, where: str) -> Record:
    value = Node(given, where).expect(Mapping, "a JSON object")
    if "annotations" in value and isinstance(value.get("data"), Mapping):
        return _labelled_task(Node(value, where), columns)
    header, cells = tuple(map(str, value)), list(value.values())
    values = {field: cells[index] for field, index in columns.locate(header, where).items()}
    return Record(where, values, columns.chosen_names(header, where))


def _labelled_task(task: Node, columns: Columns) -> Record:
    """Label Studio's export. What is gold comes from the annotations, never from `data`."""
    marked = [
        result.member("value").expect(dict, "a JSON object")
        for annotation in task.member("annotations").items()
        for result in annotation.member("result").items()
        if not annotation.value.get("was_cancelled")
    ]
    labels = {str(each["choices"]) for each in marked if "choices" in each}
    gold = {
        "answers": [each for each in marked if "start" in each] or None,
        "label": " ".join(labels),
    }
    record = json_record(task.value["data"], columns, task.where)
    return record._replace(values={"id": task.value.get("id")} | record.values | gold)
