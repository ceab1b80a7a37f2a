import numpy as np
import pandas as pd
import pytest

from author_id.attribution.training import OutOfFoldScores
from author_id.pipelines.report import nodes
from author_id.report.drawing import shorten_labels
from author_id.report.model_comparison import ablate_members
from author_id.report.page import render_page
from tests.report.pages import (
    LABELS,
    check_narrow_layout,
    check_printed_rows,
    emulate_phone,
    find_overlaps,
    get_text_contents,
    has_horizontal_overflow,
    open_page,
    tap,
)
from tests.report.test_tables import (
    describe_corpus,
    make_predictions,
    make_targets,
    tabulate_errors,
)
from tests.support import generate_corpus, get_latest_version, invoke_cli, run_kedro
from tests.verification.corpora import generate_pairs, generate_reference, write_texts

MARKUP = "<u>under</u> &lt;"
# Only the middle of these names differs.
FILE_NAME = "correspondence_of_the_committee_{:02}_transcribed_from_the_original_manuscript.txt"
NOTICE = "This letter is confidential, and it is meant only for the person whom it names above."
TEST_TEXT_COUNT = 40


@pytest.fixture(scope="module")
def run_directory(browser, tmp_path_factory):
    """A run with HTML in its labels, ids, texts and file name, and test files without an answer."""
    directory, train = tmp_path_factory.mktemp("markup"), generate_corpus(150)
    train["id"] = "<u>" + train["id"]
    # This text of the first author becomes the most confident error.
    train.loc[0, "text"] = (
        f"{MARKUP} barley hedge plough lark gate furrow whilst barley hedge lark."
    )
    train.loc[train["author"] == "town", "text"] += f"\n\n{NOTICE}"
    train.replace({"author": LABELS}).to_csv(directory / "<u>train.csv", index=False)
    texts = [
        f"{MARKUP} The sea, the gull and the tide upon the barley with the salt.",
        " ".join(generate_corpus(180, 4)["text"][::3]),
        *("", "Все счастливые семьи похожи друг на друга.", "The and"),
        *generate_corpus(TEST_TEXT_COUNT - 5, 5)["text"],
    ]
    write_texts(directory / "test", {FILE_NAME.format(n): text for n, text in enumerate(texts)})
    paths = {"train": directory / "<u>train.csv", "test": directory / "test"}
    run_kedro(**paths, preset="word_lm", data_dir=directory / "data")
    return directory


@pytest.fixture(scope="module")
def report_page(run_directory):
    return get_latest_version(run_directory / "data", "report.html")


@pytest.fixture(scope="module")
def explanation_page(run_directory):
    options = "--data-dir", run_directory / "data", "--limit", 5, "--words", 100
    invoke_cli("explain", run_directory / "test", *options, "--output", run_directory / "page.html")
    return run_directory / "page.html"


@pytest.fixture(scope="module")
def exploration_page(browser, tmp_path_factory):
    directory, table = tmp_path_factory.mktemp("exploration"), generate_corpus(36, words=100)
    table.assign(id=table.index.map(FILE_NAME.format)).to_csv(directory / "texts.csv", index=False)
    options = "--contrast", "coast", "field", "--output-dir", directory / "out"
    invoke_cli("explore", directory / "texts.csv", *options)
    return directory / "out/report.html"


@pytest.fixture(scope="module")
def verification_page(browser, tmp_path_factory):
    ((known, same), (_, different)), _ = generate_pairs(2)
    texts = {f"known/{FILE_NAME.format(n)}": text for n, text in enumerate(known)}
    texts |= {f"new/{FILE_NAME.format(n)}": text for n, text in enumerate([same, different, "Hi."])}
    directory = write_texts(tmp_path_factory.mktemp("verification"), texts)
    generate_reference()[["text", "author"]].to_csv(directory / "reference.csv", index=False)
    inputs = "--known", directory / "known", "--reference", directory / "reference.csv"
    invoke_cli("verify", directory / "new", *inputs, "--report", directory / "page.html")
    return directory / "page.html"


def write_report(path, label_count):
    """Render the report of two members with random scores, for labels with long names."""
    y = np.arange(4 * label_count) % label_count
    targets = make_targets([f"An author with a long name, number {index:03}" for index in y])
    passages = generate_corpus(len(y))[["text"]]
    logits = np.random.default_rng(0).normal(size=(len(y), label_count))
    logits += 3 * np.eye(label_count)[y]
    predictions = make_predictions(logits, targets)
    scores = OutOfFoldScores(logits[..., None], np.arange(len(y)), False)
    metrics, ranking = nodes.evaluate_cross_validation(targets, predictions)
    page = render_page(
        "fast",
        nodes.collect_metrics(metrics, {}),
        passages_train=passages,
        targets=targets,
        ranking=ranking,
        contributions=ablate_members(targets, a=scores, b=scores),
        **describe_corpus(passages["text"], targets["label"]),
        **tabulate_errors(logits, targets, passages),
    )
    path.write_text(page, encoding="utf-8")
    return path


def test_checks_detect_faults(browser, tmp_path):
    rows = "".join(f"<tr><td>row {index}" for index in range(50))
    table = f'<div class="scroll" style="height:99px;overflow:auto"><table>{rows}</table></div>'
    chart = '<svg viewBox="0 0 1000 50"><text y="20">Small</text></svg>'
    content = f'<main>{LABELS["coast"]}{table}{chart}<p style="width:500px">Wide</main>'
    (tmp_path / "page.html").write_text(content)
    console_log, requested_urls = open_page(browser, tmp_path / "page.html")
    assert console_log
    assert requested_urls == {(tmp_path / "x.png").as_uri()}
    with pytest.raises(AssertionError, match=r"Overflow.*No row count.*Text of"):
        check_narrow_layout(browser)
    with pytest.raises(AssertionError, match="row49"):
        check_printed_rows(browser)


def show_page(browser, path):
    """Open `path`, unless the previous test has; it must log and request nothing."""
    if browser.current_url != path.as_uri():
        assert open_page(browser, path) == ([], set())


@pytest.mark.parametrize("name", ["verification", "exploration", "explanation", "report"])
def test_page_is_offline_fits_a_phone_and_prints_every_row(browser, name, request):
    show_page(browser, request.getfixturevalue(f"{name}_page"))
    assert get_text_contents(browser, "script, img, u, a[href]:not([href^='#'])") == []
    assert not has_horizontal_overflow(browser)
    check_narrow_layout(browser)
    with emulate_phone(browser):
        assert find_overlaps(browser, "svg text") == []
    check_printed_rows(browser)


def test_report_shows_markup_as_text(browser, report_page):
    show_page(browser, report_page)
    labels = sorted(LABELS.values())
    assert get_text_contents(browser, "#words th bdi") == labels
    assert get_text_contents(browser, ".matrix thead bdi") == shorten_labels(labels, 20)
    assert {*shorten_labels(labels)} < {*get_text_contents(browser, "#map text")}
    assert get_text_contents(browser, ".excerpt")[0].startswith(MARKUP)
    assert "<u>train.csv" in "".join(get_text_contents(browser, "#corpus li"))


def test_report_names_every_test_file_and_what_gave_no_answer(browser, report_page):
    show_page(browser, report_page)
    names = get_text_contents(browser, "#test-texts td:first-child bdi")
    assert names == [*map(FILE_NAME.format, range(TEST_TEXT_COUNT))]
    assert FILE_NAME.format(2) in get_text_contents(browser, ".warning")[0]
    answers = [text.strip() for text in get_text_contents(browser, "#test-texts td:nth-child(2)")]
    assert answers[0] == LABELS["coast"]
    assert answers[2:5] == [f"No answer: {x}" for x in ("empty", "another language", "too short")]


def test_report_shows_the_corpus_profile_and_recurring_text(browser, report_page):
    show_page(browser, report_page)
    assert "Corpus profile: short texts" in get_text_contents(browser, "#corpus")[0]
    assert "recur" in get_text_contents(browser, ".removals")[0]


def test_tap_identifies_a_point_on_the_map(browser, exploration_page):
    show_page(browser, exploration_page)
    with emulate_phone(browser):
        point = browser.find_elements("css selector", "#map svg + svg g[tabindex]")[-1]
        tooltip = point.find_element("css selector", "p")
        assert not browser.execute_script("return arguments[0].checkVisibility()", tooltip)
        tap(browser, point.find_element("css selector", "circle"))
        assert FILE_NAME.format(35).removesuffix(".txt") in tooltip.text
        assert 0 <= tooltip.rect["x"] < tooltip.rect["x"] + tooltip.rect["width"] <= 400


def test_exploration_keeps_names_distinct_and_labels_the_counts(browser, exploration_page):
    show_page(browser, exploration_page)
    for rendering in "first-child", "last-child":
        texts = get_text_contents(browser, f"#trees > :first-child svg:{rendering} text")
        assert len({text for text in texts if "…" in text}) == 36
    headers = [text.strip() for text in get_text_contents(browser, ".pair th")]
    assert headers[2:4] == headers[6:] == ["In coast", "In field"]


def test_explanation_has_one_distribution_or_a_reason_for_each_text(browser, explanation_page):
    show_page(browser, explanation_page)
    assert "only the first 5 of" in get_text_contents(browser, ".warning")[0]
    assert FILE_NAME.format(2) in get_text_contents(browser, ".warning")[1]
    headlines = get_text_contents(browser, ".answer")
    for headline, reason in zip(headlines[2:], ["empty", "language", "short"], strict=True):
        assert headline.startswith("No answer") and reason in headline
    assert len(get_text_contents(browser, ".bars")) == 2
    assert len(get_text_contents(browser, ".account")) == 2

    long_text = "article:nth-of-type(2)"
    names = get_text_contents(browser, f"{long_text} .bars bdi")
    assert sorted(names) == sorted([*LABELS.values(), "someone else"])
    values = pd.Series(get_text_contents(browser, f"{long_text} .bars .number")).str.strip()
    assert values.str.strip("<%").astype(float).sum() == pytest.approx(100, abs=0.3)
    assert get_text_contents(browser, ".spans td:nth-child(2)")[0].strip() == values[0]
    assert get_text_contents(browser, f"{long_text} h3")[0].startswith("Rates and absences")
    assert shorten_labels(LABELS.values())[0] in get_text_contents(browser, "svg text")


def test_words_have_the_colours_of_the_key_and_show_their_score_on_tap(browser, explanation_page):
    show_page(browser, explanation_page)
    assert get_text_contents(browser, ".prose")[0].startswith(MARKUP)
    words = {x.text: x for x in browser.find_elements("css selector", ".prose span")[:24]}
    for word, kind, label in ("gull", "for", "coast"), ("barley", "against", "field"):
        key = browser.find_element("css selector", f".key.{kind}")
        colours = [each.value_of_css_property("background-color") for each in (key, words[word])]
        assert LABELS[label] in key.text
        assert colours[0].split(",")[:3] == colours[1].split(",")[:3]
    tap(browser, words["gull"])
    script = "return getComputedStyle(arguments[0], '::after').content"
    assert browser.execute_script(script, words["gull"]).startswith('"+')


@pytest.mark.parametrize("label_count", [2, 50])
def test_report_fits_viewport_without_overlapping_labels(browser, label_count, tmp_path):
    assert open_page(browser, write_report(tmp_path / "report.html", label_count)) == ([], set())
    assert not has_horizontal_overflow(browser)
    assert len(get_text_contents(browser, ".matrix td")) == label_count**2
    assert len({*get_text_contents(browser, ".matrix thead bdi")}) == label_count
    assert find_overlaps(browser, "svg text, .matrix bdi") == []
    check_narrow_layout(browser)


def test_report_size_is_bounded_with_500_labels(tmp_path):
    page = write_report(tmp_path / "report.html", 500).read_text(encoding="utf-8")
    assert "Only the 50 most confused labels" in page
    assert "number 499" in page
    assert len(page) < 1_000_000
