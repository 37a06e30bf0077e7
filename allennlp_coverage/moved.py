"""Keeps the paths of released modules importable, for programs, configs and pickles."""

import importlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Optional

# The modules that kept their names, by their released package and today's.
_GROUPED = {
    (
        "data",
        "data.fields",
    ): (
        "character_ngrams_indexer code_points_indexer open_vocabulary_indexer ragged_indexer "
        "tokenization word_ids_field words_field"
    ),
    (
        "data",
        "data.formats",
    ): "columns errors files json_files records row_account tables values vector_file",
    ("data", "data.loaders"): "fast_loader",
    ("data", "data.readers"): "mqan_readers mqan_wording nli_reader qa_reader row_reader",
    ("data", "data.rows"): "nli_labels nli_pairs qa_answers qa_questions reordering",
    ("data", "data.text"): "memo spelling word_splitting",
    ("study", "common"): "fingerprints",
    ("study", "study.checks"): "leaks rehearsal",
    ("study", "study.execution"): "job local progress schedule slurm training",
    ("study", "study.planning"): "example_sets folder loading plan schema tasks",
    ("study", "study.scoring"): "answering intervals predictions results selection",
    ("training", "common"): "whole_files",
}
_RENAMED = {
    "data.qasrl_text": "data.formats.qasrl",
    "data.qasrl_bank": "data.formats.qasrl",
    "data.treebank": "data.formats.qasrl",
    "data.qa_formats": "data.formats.layouts",
    "data.json_nodes": "data.formats.json_files",
    "data.batching": "data.loaders.fast_loader",
}
MOVED = {
    f"allennlp_coverage.{old}": f"allennlp_coverage.{new}"
    for old, new in (
        *_RENAMED.items(),
        *(
            (f"{before}.{name}", f"{now}.{name}")
            for (before, now), names in _GROUPED.items()
            for name in names.split()
        ),
    )
}


def moved_names(**modules: str) -> Callable[[str], object]:
    """A `__getattr__` for a module whose released names now stand in the modules given."""

    def find(name: str) -> object:
        if name not in modules:
            raise AttributeError(name)
        return getattr(importlib.import_module(f"allennlp_coverage.{modules[name]}"), name)

    return find


class MovedModules:
    """A finder and loader for `sys.meta_path`. An old path gives the very module of the new one."""

    def find_spec(self, name: str, path: object, target: object = None) -> Optional[ModuleSpec]:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(MOVED[module.__name__])
