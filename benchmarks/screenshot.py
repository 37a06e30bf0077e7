"""Draws the README's picture of an explanation, from two trained archives. It needs Chromium."""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from allennlp_coverage import load

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "explain.png"
PAIR = {"premise": "The lady wore a red dress.", "hypothesis": "The lady wore a green dress."}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("with_coverage")
    parser.add_argument("without_coverage")
    arguments = parser.parse_args()
    covered, plain = load(arguments.with_coverage), load(arguments.without_coverage)
    covered.name, plain.name = "ESIM with coverage", "ESIM without"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 900, "height": 600}, device_scale_factor=1.5)
        page.set_content(covered.explain_many([PAIR], plain)._repr_html_())
        page.locator(".coverage").screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
