"""
Draws the manual's pictures: of the README's check, and with two trained archives of an explanation.
It needs Chromium.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from allennlp_coverage import load

DOCS = Path(__file__).resolve().parents[1] / "docs"
PAIR = {"premise": "The lady wore a red dress.", "hypothesis": "The lady wore a green dress."}
POLICY = "We accept returns within 30 days. Refunds are paid to the original card."
ANSWER = "Sure! You can return it within 60 days. The refund goes back to the original card."


def draw(path: Path, part: str, name: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1000, "height": 600}, device_scale_factor=1.5)
        page.goto(path.as_uri())
        page.locator(part).screenshot(path=DOCS / name)


def checked_page(folder: Path) -> Path:
    """Runs the README's `check` in a folder, and returns the page that it writes."""
    (folder / "policy.md").write_text(f"{POLICY}\n")
    (folder / "answer.md").write_text(f"{ANSWER}\n")
    options = "check --source policy.md --text answer.md --output-file checked.html".split()
    subprocess.run([sys.executable, "-m", "allennlp_coverage", *options], cwd=folder, check=True)
    return folder / "checked.html"


def explained_page(folder: Path, archives: list[str]) -> Path:
    covered, plain = map(load, archives)
    covered.name, plain.name = "ESIM with coverage", "ESIM without"
    covered.explain_many([PAIR], plain).save(folder / "page.html")
    return folder / "page.html"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--archives", nargs=2, metavar=("WITH_COVERAGE", "WITHOUT"))
    archives = parser.parse_args().archives
    with tempfile.TemporaryDirectory() as folder:
        draw(checked_page(Path(folder)), ".review", "check.png")
        if archives:
            draw(explained_page(Path(folder), archives), ".coverage", "explain.png")


if __name__ == "__main__":
    main()
