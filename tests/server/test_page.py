import json

import pandas as pd
import pytest

from tests.server.support import COAST_TEXT, FIELD_TEXT, LABELS, wait_until
from tests.support import generate_corpus, invoke_cli

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys
MARKUP = "<u>under</u> <img src=y onerror=console.error(3)> &lt;"
DROP_SCRIPT = """
const dataTransfer = new DataTransfer();
for (const [name, text] of arguments[0]) dataTransfer.items.add(new File([text], name));
document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
"""


class Page:
    def __init__(self, browser, url):
        self.browser = browser
        browser.get("about:blank")
        browser.get_log("browser"), browser.get_log("performance")
        browser.get(url)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def get_texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(x => x.textContent)"
        return self.browser.execute_script(script, selector)

    def wait_for_text(self, selector, expected):
        wait_until(lambda: expected in "".join(self.get_texts(selector)))

    def press_keys(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def tab_to(self, selector):
        for _ in range(12):
            if self.browser.switch_to.active_element == self.find(selector):
                return
            self.press_keys(Keys.TAB)
        pytest.fail(f"{selector} is not reachable with the Tab key")

    def submit_text(self, text):
        self.find("#text").send_keys(text)
        self.press_keys(Keys.TAB, Keys.ENTER)

    def list_requested_urls(self):
        events = [json.loads(x["message"])["message"] for x in self.browser.get_log("performance")]
        return {
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
            and event["params"]["documentURL"] == self.browser.current_url
        }


@pytest.fixture
def page(browser, server):
    return Page(browser, server.url)


def test_pasted_text_is_explained_by_keyboard_and_markup_stays_text(page, server):
    page.submit_text(f"{MARKUP} {COAST_TEXT}")
    page.wait_for_text("#prediction", LABELS["coast"])
    assert page.get_texts(".prose") == [f"{MARKUP} {COAST_TEXT}"]
    assert "gull" in page.get_texts(".prose .for")
    assert sorted(page.get_texts(".bars bdi")) == sorted(LABELS.values())
    widths = [bar.size["width"] for bar in page.browser.find_elements("css selector", ".bar div")]
    assert widths[0] > widths[1] >= widths[2]

    other_rival = page.get_texts("#against option")[1]
    assert other_rival not in page.get_texts(".key.against")
    page.tab_to("#against")
    page.press_keys(Keys.ARROW_DOWN)
    page.wait_for_text(".key.against", other_rival)
    assert page.browser.switch_to.active_element == page.find("#against")

    assert page.get_texts("main img, main script, main u") == []
    assert page.browser.get_log("browser") == []
    paths = {url.removeprefix(server.url) for url in page.list_requested_urls()} - {"data:,"}
    assert paths == {"/", "/page.js", "/page/results", "/page/explanation"}


def test_uploaded_table_is_listed_and_downloaded(page, model_path, tmp_path):
    path, download_path = tmp_path / "texts.csv", tmp_path / "predictions.csv"
    pd.DataFrame({"id": [MARKUP, "=1"], "text": [COAST_TEXT, FIELD_TEXT]}).to_csv(path, index=False)
    page.find("#files").send_keys(str(path))
    page.wait_for_text("#prediction", LABELS["coast"])
    assert page.get_texts("#results bdi") == [MARKUP, LABELS["coast"], "=1", LABELS["field"]]
    page.tab_to("[name=index]")
    page.press_keys(Keys.ARROW_DOWN)
    page.wait_for_text("#prediction", LABELS["field"])

    download_options = {"behavior": "allow", "downloadPath": str(tmp_path)}
    page.browser.execute_cdp_cmd("Browser.setDownloadBehavior", download_options)
    page.find("#download").send_keys(Keys.ENTER)
    expected = invoke_cli("predict", path, "--model", model_path).stdout
    wait_until(lambda: download_path.exists() and download_path.read_text() == expected)
    assert page.browser.get_log("browser") == []


def test_dropped_files_fit_a_narrow_screen(page):
    long_text = " ".join(generate_corpus(450)["text"][::3])
    screen = {"width": 340, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    try:
        page.browser.execute_script(DROP_SCRIPT, [["a" * 90, long_text], ["b.txt", FIELD_TEXT]])
        page.wait_for_text("#status", "2 texts")
        assert page.find("#explanation svg").is_displayed()
        assert page.browser.execute_script("return document.documentElement.scrollWidth") <= 340
        assert page.browser.get_log("browser") == []
    finally:
        page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_error_replaces_the_result_and_the_page_recovers(page):
    page.find("#submit").click()
    page.wait_for_text("#error", "Paste a text")
    page.submit_text(COAST_TEXT)
    page.wait_for_text("#status", "Done")
    page.browser.execute_script(DROP_SCRIPT, [["<u>broken.zip", "not an archive"]])
    page.wait_for_text("#error", "<u>broken.zip")
    assert page.get_texts("#prediction") == []
    assert not page.find("#download").is_displayed()
    page.browser.execute_script(DROP_SCRIPT, [["large.txt", "a" * 800_000]])
    page.wait_for_text("#error", "limit of 0.75 MB")
    page.submit_text(" Harbour.")
    page.wait_for_text("#prediction", LABELS["coast"])
    assert not page.find("#error").is_displayed()


def test_foreign_text_is_attributed_to_an_unknown_author_on_request(page):
    page.submit_text("Все счастливые семьи похожи друг на друга.")
    page.wait_for_text("#status", "Done")
    assert "unknown" not in page.find("#prediction").text
    page.find("#open-set").click()
    page.wait_for_text("#prediction", "an unknown author")


def test_progress_is_shown_while_a_request_is_pending(page):
    script = """
    document.getElementById("text").value = arguments[0];
    document.getElementById("submit").click();
    return document.getElementById("progress").checkVisibility();
    """
    assert page.browser.execute_script(script, COAST_TEXT)
    page.wait_for_text("#status", "Done")
    assert not page.find("#progress").is_displayed()


def test_page_asks_for_the_token(browser, token_server):
    page = Page(browser, token_server.url)
    assert not page.find("#token").is_displayed()
    page.submit_text(COAST_TEXT)
    page.wait_for_text("#error", "access token")
    page.press_keys("0123456789abcdef", Keys.ENTER)
    page.wait_for_text("#prediction", LABELS["coast"])
