"""Helpers that inspect HTML pages in a browser."""

import base64
import json
from collections import Counter
from contextlib import contextmanager

import pypdfium2

LABELS = {
    "coast": "<img src=x.png onerror=console.error(1)>",
    "field": '"><script>console.error(2)</script>',
    "town": "</title></svg>{{ 7 * 7 }} &amp; <b>",
}
PHONE_WIDTH = 400
# A confusion matrix is the only table that may scroll sideways.
_LAYOUT_FAULTS_SCRIPT = """
const faults = [];
const selectVisible = (selector) =>
  [...document.querySelectorAll(selector)].filter((element) => element.checkVisibility());
for (const box of selectVisible("html, .scroll:not(:has(.matrix))"))
  if (box.scrollWidth > box.clientWidth) faults.push(`Overflow: ${box.innerText.slice(0, 60)}`);
for (const box of selectVisible(".scroll")) {
  const rowCount = box.querySelectorAll("tbody tr").length;
  if (!box.previousElementSibling?.textContent.endsWith(` ${rowCount}`))
    faults.push(`No row count: ${box.innerText.slice(0, 60)}`);
}
for (const element of selectVisible("main *:not(style, title)")) {
  if (![...element.childNodes].some((node) => node instanceof Text && node.data.trim())) continue;
  const { a = 1, b = 0 } = element.getScreenCTM?.() ?? {};
  const size = parseFloat(getComputedStyle(element).fontSize) * Math.hypot(a, b);
  if (size < 10) faults.push(`Text of ${size} pixels: ${element.textContent}`);
}
return faults;
"""


def open_page(browser, path):
    """Load `path`; return the console log and the URLs of all other requests."""
    browser.get("about:blank")
    browser.get_log("browser"), browser.get_log("performance")
    browser.get(path.as_uri())
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requested_urls = {
        event["params"]["request"]["url"]
        for event in events
        if event["method"] == "Network.requestWillBeSent"
        # The browser's own start page may still be loading.
        and event["params"]["documentURL"] == path.as_uri()
    }
    return browser.get_log("browser"), requested_urls - {path.as_uri(), "data:,"}


def get_text_contents(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(x => x.textContent)"
    return browser.execute_script(script, selector)


def has_horizontal_overflow(browser):
    return browser.execute_script("return document.documentElement.scrollWidth > innerWidth")


def find_overlaps(browser, selector):
    """Return the pairs of texts whose elements overlap by more than two pixels."""
    boxes = browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])]"
        ".filter(x => x.checkVisibility())"
        ".map(x => ({text: x.textContent, ...x.getBoundingClientRect().toJSON()}))",
        selector,
    )
    assert boxes
    return [
        (a["text"], b["text"])
        for index, a in enumerate(boxes)
        for b in boxes[:index]
        if min(a["right"], b["right"]) - max(a["left"], b["left"]) > 2
        and min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) > 2
    ]


@contextmanager
def emulate_phone(browser):
    """Give Chromium a touch screen that is `PHONE_WIDTH` pixels wide."""
    screen = {"width": PHONE_WIDTH, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    try:
        yield
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def tap(browser, element):
    """Touch the centre of `element`."""
    script = "arguments[0].scrollIntoView({block: 'center'}); "
    box = browser.execute_script(script + "return arguments[0].getBoundingClientRect()", element)
    point = {"x": box["left"] + box["width"] / 2, "y": box["top"] + box["height"] / 2}
    for kind, points in ("touchStart", [point]), ("touchEnd", []):
        browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def check_narrow_layout(browser):
    """Assert that the page fits a phone, has legible text, and counts its scrolling tables."""
    with emulate_phone(browser):
        faults = browser.execute_script(_LAYOUT_FAULTS_SCRIPT)
    assert not faults, faults


def check_printed_rows(browser):
    """Assert that the page's PDF has the text of every table row."""
    pdf = pypdfium2.PdfDocument(base64.b64decode(browser.print_page()))
    printed = "".join(page.get_textpage().get_text_bounded() for page in pdf)
    # Cells are counted, because their order in a PDF is not that of the rows.
    cells = Counter("".join(text.split()) for text in get_text_contents(browser, "td"))
    characters = "".join(printed.replace("\x02", "-").split())
    assert cells
    missing_cells = [cell for cell, count in cells.items() if characters.count(cell) < count]
    assert not missing_cells, missing_cells
