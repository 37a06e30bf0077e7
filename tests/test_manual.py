import re

from tests.helpers import ROOT


def test_the_example_of_another_model_runs():
    page = (ROOT / "docs" / "method.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    names = {}
    exec(example, names)
    assert names["features"].shape == (8, 9, 2)
    assert names["states"].shape == (8, 9, 100)
