"""Chromium, and what every page must satisfy in it."""

import shutil

from tests.missing import skip_unless_in_ci

PHONE, DESKTOP = {"width": 390, "height": 800}, {"width": 1280, "height": 800}

# The least ratio of WCAG between any text and the nearest opaque colour behind it.
_LEAST_CONTRAST = """() => {
  const numbers = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const light = (colour) => numbers(colour).slice(0, 3)
    .map((each) => each / 255)
    .map((each) => (each <= 0.04045 ? each / 12.92 : ((each + 0.055) / 1.055) ** 2.4))
    .reduce((sum, each, place) => sum + each * [0.2126, 0.7152, 0.0722][place], 0.05);
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return numbers(colour).length === 3 ? colour : behind(node.parentElement);
  };
  const hasText = (node) => [...node.childNodes].some((each) => each.data?.trim());
  const ratios = [...document.querySelectorAll("body *")]
    .filter((node) => hasText(node) && node.checkVisibility())
    .map((node) => {
      const style = getComputedStyle(node);
      const ratio = light(node.closest("svg") ? style.fill : style.color) / light(behind(node));
      return Math.max(ratio, 1 / ratio);
    });
  return [Math.min(...ratios), light(behind(document.body))];
}"""


def check_look(page):
    """It fits both widths, is legible in both schemes, and shows where the focus is."""
    for scheme, size in (("dark", PHONE), ("light", DESKTOP)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        contrast, background = page.evaluate(_LEAST_CONTRAST)
        assert (contrast >= 4.5, background < 0.2) == (True, scheme == "dark")
    assert page.locator("h1").count() == 1
    page.keyboard.press("Tab")
    assert page.evaluate("getComputedStyle(document.activeElement).outlineWidth") == "3px"


def chromium():
    if not (path := shutil.which("chromium")):
        skip_unless_in_ci("needs Chromium")
    return path
