"""
Times a review page of 1,000 answers in Chromium: review_page.py RESULTS_FILE

The results are made up, so no model runs. Each answer has five claims, two sources of its own with
3,000 characters each, and a handbook of 500,000 characters that all share. A time in the browser
ends when the next frame has been drawn.
"""

import json
import random
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from measures.rounds import summarised
from playwright.sync_api import Page, sync_playwright

from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.output.keys import SUPPORTED, UNSUPPORTED, CheckedClaim
from allennlp_coverage.checking.output.page import UsedChecker, render_page
from allennlp_coverage.checking.output.results import CheckedText
from allennlp_coverage.checking.sources.source import Source

ANSWERS, CLAIMS, ROUNDS = 1000, 5, 5
# In characters, with the space that follows it.
SENTENCE = 100
WORDS = [f"{start}{end}" for start in "bar cod fen gul hop lim".split() for end in "aeiouy"]

_DRAWN = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
_CHOOSE = """const menu = document.querySelector('[aria-label="%s"]');
    menu.selectedIndex = %d; menu.dispatchEvent(new Event('change'))"""
_PRESS = "document.body.dispatchEvent(new KeyboardEvent('keydown', {key: '%s', bubbles: true}))"
ACTIONS = {
    "filter": _CHOOSE % ("prompt_version", 1),
    "list_all_again": _CHOOSE % ("prompt_version", 0),
    "search": "const box = document.getElementById('search'); box.value = 'bara'; box.oninput()",
    "next_answer": _PRESS % "j",
    "mark": _PRESS % "u",
}


def prose(sentences: int) -> str:
    lines = (" ".join(random.choices(WORDS, k=20))[: SENTENCE - 2] for _ in range(sentences))
    return "".join(f"{line.capitalize()}. " for line in lines)


def claim(document: Document, number: int) -> CheckedClaim:
    start, support = number * SENTENCE, random.random() ** 0.2
    index = random.randrange(len(document.sources))
    source = document.sources[index]
    place = random.randrange(0, len(source.text), SENTENCE)
    offsets = [place, place + SENTENCE - 1]
    found = source.text[slice(*offsets)]
    return {
        "text": document.text[start : start + SENTENCE - 1],
        "offsets": [start, start + SENTENCE - 1],
        "verdict": SUPPORTED if support >= 0.5 else UNSUPPORTED,
        "reason": None,
        "support": support,
        "label": None,
        "evidence": [
            {"text": found, "offsets": offsets, "source": source.name, "source_index": index}
        ],
        "spans": [] if support >= 0.5 else [[start, start + 4]],
        "uncovered": [],
        "citations": [],
    }


def results() -> Iterator[CheckedText]:
    handbook = Source("handbook.md", prose(5000))
    for number in range(ANSWERS):
        sources = [Source("1", prose(30)), Source("2", prose(30)), handbook]
        columns = {"prompt_version": f"v{number % 4}", "customer": f"c{number}"}
        document = Document(sources, prose(CLAIMS), prose(1), id=number, columns=columns)
        yield CheckedText.of(document, [claim(document, each) for each in range(CLAIMS)])


def browser_times(page: Page, path: Path) -> Iterator[tuple[str, float]]:
    """By the clock, and in the CPU time of the page's thread, which other programs change less."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def cpu_seconds() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

    for name, action in ({"open": ""} | ACTIONS).items():
        start, cpu_start = time.perf_counter(), cpu_seconds() if action else 0
        if not action:
            page.goto(path.as_uri())
        page.evaluate(f"async () => {{ {action}; await {_DRAWN}; }}")
        yield f"{name}_milliseconds", 1000 * (time.perf_counter() - start)
        yield f"{name}_cpu_milliseconds", 1000 * (cpu_seconds() - cpu_start)


def main(output: str) -> None:
    random.seed(0)
    checked, figures = list(results()), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        path = Path(folder, "checked.html")
        for _ in range(ROUNDS):
            start = time.process_time()
            path.write_text(render_page(checked, UsedChecker("made up", 0.5)), "utf-8")
            figures["write_cpu_seconds"].append(time.process_time() - start)
            figures["megabytes"].append(path.stat().st_size / 1e6)
            with browser.new_page(viewport={"width": 1280, "height": 800}) as page:
                for name, milliseconds in browser_times(page, path):
                    figures[name].append(milliseconds)
    Path(output).write_text(json.dumps(summarised(figures), indent=1) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
