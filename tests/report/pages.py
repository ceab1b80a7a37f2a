"""Helpers that inspect HTML pages in a browser."""

import json

LABELS = {
    "coast": "<img src=x.png onerror=console.error(1)>",
    "field": '"><script>console.error(2)</script>',
    "town": "</title></svg>{{ 7 * 7 }} &amp; <b>",
}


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
