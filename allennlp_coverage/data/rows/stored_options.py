"""A model keeps its reader's options, of which some describe its training files alone."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from allennlp_coverage.data.formats.errors import InputError

# These say how one file is written.
FILE_OPTIONS = ("columns", "encoding", "label_map", "numeric_labels")
# These chose rows for one purpose, so they hold for no other, even in the same file.
ROW_OPTIONS = ("split", "max_instances", "sample")

Options = dict[str, Any]


def file_options(reader: Mapping[str, Any]) -> Options:
    return {name: reader[name] for name in FILE_OPTIONS if reader.get(name)}


def for_other_files(stored: Mapping[str, Any], given: Mapping[str, Any]) -> Options:
    """A reader's options for files that it was not made for, with those `given` for them."""
    kept = {key: stored[key] for key in stored if key not in (*FILE_OPTIONS, *ROW_OPTIONS)}
    earlier = {key: value for key, value in file_options(stored).items() if key not in given}
    return {**kept, "trained_with": earlier, **given}


@contextmanager
def mentioning(trained_with: object, key: str = "validation_dataset_reader") -> Iterator[None]:
    """An error within the block also says how to apply the options that were not applied."""
    try:
        yield
    except InputError as error:
        if not isinstance(trained_with, Mapping) or not trained_with:
            raise
        overrides = json.dumps({f"{key}.{name}": value for name, value in trained_with.items()})
        raise InputError(
            f"{error} The options of the training data describe its files alone. If they hold "
            f"here too, give -o '{overrides}', or in Python and in a study's set the same "
            "options as `reader`."
        ) from None
