"""The manual's examples against the real packages, each in a new environment without torch."""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

pytestmark = pytest.mark.installs

ROOT = Path(__file__).parents[3]
NO_REPORTS = {
    "DEEPEVAL_TELEMETRY_OPT_OUT": "YES",
    "RAGAS_DO_NOT_TRACK": "true",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    "PROMPTFOO_CONFIG_DIR": ".promptfoo",
}
ROWS = """
source, question = "We accept returns within 30 days.", "How long do I have?"
true, false = "You can return it within 30 days.", "You can return it within 60 days."
"""
# By the manual's heading: the packages, and what is run after the example.
CASES = {
    "LangChain": (
        "langchain-core",
        """
        (claim,) = checked["claims"]
        assert (claim["verdict"], claim["evidence"][0]["source"]) == ("contradicted", "policy.md")
        allennlp_coverage.assert_supported(source=documents, text=AIMessage(true))
        """,
    ),
    "LlamaIndex": (
        "llama-index-core",
        """
        (claim,) = checked["claims"]
        assert (claim["verdict"], claim["evidence"][0]["text"]) == ("contradicted", source)
        allennlp_coverage.assert_supported(source=nodes, text=Response(true))
        """,
    ),
    "DeepEval": (
        "deepeval",
        """
        from deepeval import evaluate
        from deepeval.test_case import LLMTestCase
        cases = [
            LLMTestCase(input=question, actual_output=text, retrieval_context=[source])
            for text in (true, false)
        ]
        results = evaluate(cases, [Supported()]).test_results
        assert {each.actual_output: each.success for each in results} == {true: True, false: False}
        """,
    ),
    "ragas": (
        "ragas langchain-community<0.4.2",  # ragas 0.4.3 cannot be imported beside a later one.
        """
        row = {"user_input": question, "retrieved_contexts": [source]}
        assert [supported.score(**row, response=text).value for text in (true, false)] == [1, 0]
        """,
    ),
}


def example(heading):
    manual = (ROOT / "docs" / "frameworks.md").read_text("utf-8")
    return re.search(rf"## {heading}\n.*?```\w+\n(.*?)```", manual, re.DOTALL)[1]


def run(*command, folder):
    plain = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    done = subprocess.run(command, cwd=folder, env=plain | NO_REPORTS, capture_output=True)
    return done.returncode, (done.stdout + done.stderr).decode()[-3000:]


@pytest.mark.parametrize("heading", CASES)
def test_a_python_framework(heading, tmp_path):
    packages, assertions = CASES[heading]
    shutil.copytree(ROOT / "allennlp_coverage", tmp_path / "source" / "allennlp_coverage")
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path / "source")
    (tmp_path / "own.py").write_text(ROWS + example(heading) + textwrap.dedent(assertions))
    for command in (
        [sys.executable, "-m", "venv", "venv"],
        ["venv/bin/pip", "install", "--no-compile", "./source", *packages.split()],
        ["venv/bin/python", "own.py"],
    ):
        status, output = run(*command, folder=tmp_path)
        assert status == 0, output


@pytest.mark.skipif(not shutil.which("npm"), reason="It needs Node.js.")
def test_promptfoo(tmp_path):
    command = [sys.executable, "-m", "allennlp_coverage", "serve", "--port", "0"]
    # Of its optional packages, which include a browser, it needs only its database.
    packages = ["promptfoo", "@libsql/linux-x64-gnu"]
    status, output = run("npm", "install", "--omit=optional", *packages, folder=tmp_path)
    assert status == 0, output
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=-1, text=True) as server:
        try:
            found = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stderr)
            address = next(filter(None, found))[0]
            assertion = example("promptfoo").replace("http://127.0.0.1:8000", address)
            given = {"context": "We accept returns within 30 days.", "query": "How long?"}
            (tmp_path / "promptfooconfig.yaml").write_text(
                "prompts: ['You can return it within {{days}} days.']\nproviders: [echo]\n"
                f"tests: {json.dumps([{'vars': given | {'days': n}} for n in (30, 60)])}\n"
                f"defaultTest:\n{textwrap.indent(assertion, '  ')}"
            )
            options = ["--no-write", "--no-cache", "--output", "out.json"]
            _, output = run("npx", "promptfoo", "eval", *options, folder=tmp_path)
        finally:
            server.kill()
    assert (tmp_path / "out.json").exists(), output
    results = json.loads((tmp_path / "out.json").read_text())["results"]["results"]
    reasons = {int(e["vars"]["days"]): (e["success"], e["score"]) for e in results}
    assert reasons == {30: (True, 1), 60: (False, 0)}
    assert "unsupported" in json.dumps(results)
