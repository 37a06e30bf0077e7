import re
import runpy

import pytest

from tests.helpers import ROOT

# By path, because AllenNLP installs a package named `benchmarks`.
TABLES = runpy.run_path(str(ROOT / "benchmarks" / "tables.py"))


def test_the_example_of_another_model_runs():
    page = (ROOT / "docs" / "method.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    names = {}
    exec(example, names)
    assert names["features"].shape == (8, 9, 2)
    assert names["states"].shape == (8, 9, 100)


@pytest.mark.parametrize("page", TABLES["PAGES"], ids=lambda page: page.name)
def test_the_tables_are_those_of_the_results(page):
    text = page.read_text(encoding="utf-8")
    assert "<!-- table:" in text
    assert TABLES["filled"](text) == text, "Run benchmarks/tables.py."
