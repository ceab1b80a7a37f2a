import json
import shutil

import pandas as pd
import pytest

from tests.report.pages import check_narrow_layout, check_printed_rows
from tests.server.support import COAST_TEXT, FIELD_TEXT, LABELS, TOKEN, wait_until
from tests.support import generate_corpus, invoke_cli

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys
MARKUP = "<u>under</u> <img src=y onerror=console.error(3)> &lt;"
FOREIGN_TEXT = "Все счастливые семьи похожи друг на друга."
PNG_HEADER = "\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + "\0\1" * 50
DROP_SCRIPT = """
const dataTransfer = new DataTransfer();
for (const [name, text] of arguments[0]) dataTransfer.items.add(new File([text], name));
document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
"""
# Both requests start before either can finish.
CHANGE_RIVAL_AND_DOWNLOAD_SCRIPT = """
const menu = document.getElementById("against");
const changeRival = () => {
  menu.selectedIndex = 1 - menu.selectedIndex;
  menu.dispatchEvent(new Event("change", {bubbles: true}));
};
const actions = [changeRival, () => document.getElementById("download").click()];
for (const action of arguments[0] ? actions.reverse() : actions) action();
return menu.selectedOptions[0].textContent;
"""


class Page:
    """The web page in Chromium, through Selenium."""

    def __init__(self, browser, url):
        self.browser = browser
        self.open(url)

    def open(self, url):
        self.browser.get("about:blank")
        self.browser.get_log("browser"), self.browser.get_log("performance")
        self.browser.get(url)

    def run_script(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def get_texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(x => x.textContent)"
        return self.run_script(script, selector)

    def wait_for_text(self, selector, expected):
        wait_until(lambda: expected in "".join(self.get_texts(selector)))

    def press_keys(self, keys):
        webdriver.ActionChains(self.browser).send_keys(keys).perform()

    def tab_to(self, selector):
        for _ in range(12):
            if self.get_texts(f"{selector}:focus"):
                return
            self.press_keys(Keys.TAB)
        pytest.fail(f"{selector} is not reachable with the Tab key")

    def submit_text(self, text):
        self.find("#text").send_keys(text)
        self.press_keys(Keys.TAB + Keys.ENTER)

    def drop_files(self, contents):
        self.run_script(DROP_SCRIPT, [*contents.items()])

    def list_requested_urls(self):
        events = [json.loads(x["message"])["message"] for x in self.browser.get_log("performance")]
        return {
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
            and event["params"]["documentURL"] == self.browser.current_url
        }


class FirefoxPage(Page):
    """The web page in Firefox, through Marionette, which needs no separate driver."""

    def open(self, url):
        self.browser.navigate(url)

    def run_script(self, script, *arguments):
        return self.browser.execute_script(script, arguments, sandbox=None)

    def press_keys(self, keys):
        self.browser.actions.sequence("key", "keyboard").send_keys(keys).perform()


@pytest.fixture
def page(browser, server):
    return Page(browser, server.url)


@pytest.fixture
def firefox_page(server, tmp_path):
    """The page in headless Firefox, which resolves no host name and refuses non-local addresses."""
    marionette = pytest.importorskip("marionette_driver.marionette")
    if not (path := shutil.which("firefox-esr")):
        pytest.skip("needs Debian's firefox-esr")
    preferences = {"network.dns.disabled": True, "network.proxy.type": 0}
    options = {"headless": True, "prefs": preferences, "gecko_log": str(tmp_path / "gecko.log")}
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("MOZ_DISABLE_NONLOCAL_CONNECTIONS", "1")
        firefox = marionette.Marionette(bin=path, app="fxdesktop", port=0, **options)
    try:
        firefox.start_session()
        yield FirefoxPage(firefox, server.url)
    finally:
        firefox.cleanup()


@pytest.mark.parametrize("page_fixture", ["page", "firefox_page"])
def test_text_is_explained_by_keyboard_and_each_answer_names_its_source(
    page_fixture, request, tmp_path
):
    page = request.getfixturevalue(page_fixture)
    page.wait_for_text("#candidates", ", ".join(sorted(LABELS.values())))
    assert "up to 0.75 MB" in page.find("#formats").text
    assert "DOCX" in page.find("#formats").text

    page.submit_text(f"{MARKUP} {COAST_TEXT}")
    page.wait_for_text("#prediction", LABELS["coast"])
    assert f"pasted text “{MARKUP}" in page.find("#source").text
    assert page.get_texts(".prose") == [f"{MARKUP} {COAST_TEXT}"]
    assert "gull" in page.get_texts(".prose .for")
    assert sorted(page.get_texts(".bars bdi")) == sorted([*LABELS.values(), "someone else"])
    assert page.get_texts("main img, main script, main u") == []

    other_rival = page.get_texts("#against option")[1]
    assert other_rival not in page.get_texts(".key.against")
    page.tab_to("#against")
    page.press_keys(Keys.ARROW_DOWN)
    page.wait_for_text(".key.against", other_rival)
    assert page.get_texts("#against:focus")

    word_width = page.find(".prose .for").rect["width"]
    page.tab_to(".show-scores")
    page.press_keys(Keys.SPACE)
    assert page.find(".prose .for").rect["width"] > word_width + 20

    (tmp_path / "letter.txt").write_text(FIELD_TEXT)
    page.find("#files").send_keys(str(tmp_path / "letter.txt"))
    page.wait_for_text("#prediction", LABELS["field"])
    assert page.find("#source").text == "Source: letter.txt"
    page.find("[aria-label='Remove letter.txt']").click()
    assert page.get_texts("#prediction, #chosen-files button") == []
    page.find("#submit").click()
    page.wait_for_text("#source", "pasted text")


def test_uploaded_table_is_listed_and_downloaded(page, server, model_path, tmp_path):
    path, download_path = tmp_path / "texts.csv", tmp_path / "predictions.csv"
    pd.DataFrame({"id": [MARKUP, "=1"], "text": [COAST_TEXT, FIELD_TEXT]}).to_csv(path, index=False)
    page.find("#files").send_keys(str(path))
    page.wait_for_text("#prediction", LABELS["coast"])
    assert page.get_texts("#results bdi") == [MARKUP, LABELS["coast"], "=1", LABELS["field"]]
    page.find("[name=index]").send_keys(Keys.ARROW_DOWN)
    page.wait_for_text("#prediction", LABELS["field"])
    assert page.find("#source").text == "Source: texts.csv/=1"
    assert page.find("#results tr:has(:checked) .number").text == page.find(".bars .number").text

    download_options = {"behavior": "allow", "downloadPath": str(tmp_path)}
    page.browser.execute_cdp_cmd("Browser.setDownloadBehavior", download_options)
    expected = invoke_cli("predict", path, "--model", model_path).stdout
    for is_download_first in False, True:
        rival = page.run_script(CHANGE_RIVAL_AND_DOWNLOAD_SCRIPT, is_download_first)
        assert wait_until(lambda: download_path.exists() and download_path.read_text()) == expected
        page.wait_for_text("#status", "Done")
        assert page.get_texts(".key.against bdi") == [rival]
        download_path.unlink()

    assert page.browser.get_log("browser") == []
    assert all(url.startswith((server.url, "data:")) for url in page.list_requested_urls())


def test_twelve_results_are_visible_fit_a_phone_and_print(page):
    texts = [" ".join(generate_corpus(180)["text"][::3]), *generate_corpus(11, 3)["text"]]
    page.drop_files({f"{'a' * 20}{index}.txt": text for index, text in enumerate(texts)})
    page.wait_for_text("#explanation svg", "someone else")
    results = page.find("#results .scroll")
    assert results.get_property("scrollHeight") == results.get_property("clientHeight")
    check_narrow_layout(page.browser)

    page.drop_files({f"{'a' * 90}{index}.txt": COAST_TEXT for index in range(40)})
    page.wait_for_text("#source", "a" * 90)
    check_narrow_layout(page.browser)
    check_printed_rows(page.browser)
    assert page.browser.get_log("browser") == []


def test_bad_files_are_named_with_a_remedy_and_the_others_are_answered(page):
    columns = pd.DataFrame({"first": [COAST_TEXT, FIELD_TEXT], "second": [FIELD_TEXT, COAST_TEXT]})
    page.drop_files(
        {
            "photo.png": PNG_HEADER,
            "columns.csv": columns.to_csv(index=False),
            "large.txt": "a" * 800_000,
            "empty.txt": "",
            "good.txt": FIELD_TEXT,
        }
    )
    page.wait_for_text("#prediction", "No answer: the text is empty")
    assert page.get_texts("#results bdi") == ["empty.txt", "good.txt", LABELS["field"]]
    large, photo, table, empty = page.get_texts(".warning")
    assert "large.txt exceeds the limit of 0.75 MB; split it" in large
    assert "photo.png" in photo and photo.endswith("formats listed above.")
    assert "columns.csv" in table and table.endswith("under the header “text”.")
    assert "empty.txt" in empty
    page.find("[name=index][value='1']").click()
    page.wait_for_text("#source", "good.txt")


def test_error_replaces_the_result_and_the_page_recovers(page):
    page.find("#submit").click()
    page.wait_for_text("#error", "Paste a text")
    page.submit_text(COAST_TEXT)
    page.wait_for_text("#status", "Done")
    page.drop_files({"<u>broken.zip": "not an archive"})
    page.wait_for_text("#error", "<u>broken.zip")
    assert page.get_texts("#prediction") == []
    assert not page.find("#download").is_displayed()
    page.drop_files({"a.txt": "a" * 400_000, "b.txt": "b" * 400_000})
    page.wait_for_text("#error", "Together, the files exceed the limit of 0.75 MB")
    page.submit_text(" Harbour.")
    page.wait_for_text("#prediction", LABELS["coast"])
    assert not page.find("#error").is_displayed()


def test_unknown_author_option_applies_to_the_results_on_display(page):
    page.drop_files({"a.txt": COAST_TEXT, "b.txt": FOREIGN_TEXT})
    page.wait_for_text("#status", "Done")
    page.find("[name=index][value='1']").click()
    page.wait_for_text("#prediction", "No answer: the text is in another language")
    assert page.get_texts(".bars, .prose, #against") == []
    page.find("#text").send_keys("A draft that was not submitted")
    page.find("#open-set").click()
    page.wait_for_text("#prediction", "An unknown author")
    assert page.find("#source").text == "Source: b.txt"


def test_progress_is_shown_while_a_request_is_pending(page):
    script = """
    document.getElementById("text").value = arguments[0];
    document.getElementById("submit").click();
    return document.getElementById("progress").checkVisibility();
    """
    page.wait_for_text("#candidates", "Candidate")
    assert page.run_script(script, COAST_TEXT)
    page.wait_for_text("#status", "Done")
    assert not page.find("#progress").is_displayed()


def test_page_shows_the_candidates_only_after_the_token(browser, token_client):
    page = Page(browser, str(token_client.base_url))
    page.wait_for_text("#error", "access token")
    assert page.get_texts("#candidates") == [""]
    page.press_keys(TOKEN + Keys.TAB)
    page.wait_for_text("#candidates", LABELS["town"])
    page.submit_text(COAST_TEXT)
    page.wait_for_text("#prediction", LABELS["coast"])
