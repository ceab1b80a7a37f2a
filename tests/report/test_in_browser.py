import pytest

from author_id.report.drawing import shorten_labels
from tests.report.pages import (
    LABELS,
    find_overlaps,
    get_text_contents,
    has_horizontal_overflow,
    open_page,
)
from tests.support import generate_corpus, get_latest_version, invoke_cli, run_kedro

MARKUP = "<u>under</u> &lt;"


@pytest.fixture(scope="module")
def markup_run(browser, tmp_path_factory):
    """The data directory of a run with HTML in its labels, ids, texts and file name."""
    directory, table = tmp_path_factory.mktemp("markup"), generate_corpus(150)
    table = table.assign(id="<u>" + table["id"], text=f"{MARKUP} " + table["text"])
    table.replace({"author": LABELS}).to_csv(directory / "<u>train.csv", index=False)
    run_kedro(train=directory / "<u>train.csv", data_dir=directory)
    return directory


def test_open_page_detects_console_error_and_request(browser, tmp_path):
    (tmp_path / "page.html").write_text(LABELS["coast"])
    console_log, requested_urls = open_page(browser, tmp_path / "page.html")
    assert console_log
    assert requested_urls == {(tmp_path / "x.png").as_uri()}


def test_report_escapes_markup_and_loads_without_errors_or_requests(browser, markup_run):
    assert open_page(browser, get_latest_version(markup_run, "report.html")) == ([], set())
    assert get_text_contents(browser, "script, img, u, a[href]:not([href^='#'])") == []
    for selector in ".matrix thead bdi", "#words th bdi":
        assert get_text_contents(browser, selector) == sorted(LABELS.values())
    assert {*shorten_labels(LABELS.values())} < {*get_text_contents(browser, "#map text")}
    assert get_text_contents(browser, ".excerpt")[0].startswith(MARKUP)
    assert "<u>train.csv" in get_text_contents(browser, "#corpus li")[0]
    assert len(get_text_contents(browser, "svg")) == 3
    assert not has_horizontal_overflow(browser)


def test_explanation_escapes_markup_and_loads_without_errors_or_requests(
    browser, markup_run, tmp_path
):
    short = f"{MARKUP} sea gull tide barley."
    long = " ".join(generate_corpus(180, 4)["text"][::3])
    page = tmp_path / "explanation.html"
    invoke_cli(
        "explain", "--text", short, "--text", long, "--data-dir", markup_run, "--output", page
    )

    assert open_page(browser, page) == ([], set())
    assert get_text_contents(browser, "script, img, u") == []
    assert get_text_contents(browser, ".prose")[0] == short
    assert set(get_text_contents(browser, ".cards bdi")) == set(LABELS.values())
    assert shorten_labels(LABELS.values())[0] in get_text_contents(browser, "svg text")
    words = {word.text: word for word in browser.find_elements("css selector", ".prose span")[:20]}
    gull, barley = (words[x].value_of_css_property("background-color") for x in ("gull", "barley"))
    assert gull.startswith("rgba(40, 150, 230, 0.")
    assert barley.startswith("rgba(245, 150, 0, 0.")


@pytest.mark.parametrize("author_count", [2, 50])
def test_report_fits_viewport_without_overlapping_labels(browser, author_count, tmp_path):
    table = generate_corpus(300)
    table["author"] = [f"An author with a long name, number {n % author_count}" for n in range(300)]
    table.to_csv(tmp_path / "train.csv", index=False)
    run_kedro(train=tmp_path / "train.csv", preset="word_lm", data_dir=tmp_path)

    assert open_page(browser, get_latest_version(tmp_path, "report.html")) == ([], set())
    assert not has_horizontal_overflow(browser)
    assert len(get_text_contents(browser, ".matrix td")) == author_count**2
    assert find_overlaps(browser, "svg text, .matrix .name") == []
