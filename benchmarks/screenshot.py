"""
Draws the manual's pictures: of the README's check, and with two trained archives of an explanation.
It needs Chromium.
"""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from allennlp_coverage import check, load

DOCS = Path(__file__).resolve().parents[1] / "docs"
PAIR = {"premise": "The lady wore a red dress.", "hypothesis": "The lady wore a green dress."}
POLICY = "We accept returns within 30 days. Refunds are paid to the original card."
ANSWER = "Sure! You can return it within 60 days. The refund goes back to the original card."


def draw(html: str, part: str, name: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 900, "height": 600}, device_scale_factor=1.5)
        page.set_content(html)
        page.locator(part).screenshot(path=DOCS / name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--archives", nargs=2, metavar=("WITH_COVERAGE", "WITHOUT"))
    checked = check(source={"name": "policy.md", "text": POLICY}, text=ANSWER)
    draw(checked._repr_html_(), ".checked", "check.png")
    if archives := parser.parse_args().archives:
        covered, plain = map(load, archives)
        covered.name, plain.name = "ESIM with coverage", "ESIM without"
        draw(covered.explain_many([PAIR], plain)._repr_html_(), ".coverage", "explain.png")


if __name__ == "__main__":
    main()
