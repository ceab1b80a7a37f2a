import base64
import re
from xml.etree import ElementTree

import pandas as pd
import pytest

from tests.report.pages import (
    LABELS,
    find_overlaps,
    get_text_contents,
    has_horizontal_overflow,
    open_page,
)
from tests.support import create_session, generate_corpus, invoke_cli, run_kedro


def read_files(directory):
    return {path.name: path.read_text(encoding="utf-8") for path in directory.glob("[!.]*")}


def test_command_explores_unlabelled_files(tmp_path):
    (corpus := tmp_path / "letters").mkdir()
    for index, text in enumerate(generate_corpus(6, words=1500)["text"]):
        footer = "\n\n*** END OF THE PROJECT GUTENBERG EBOOK X ***\n\nLicence." * (index == 1)
        (corpus / f"={index}.txt").write_text(text + " id" * (index == 0) + footer)
    (corpus / "empty.txt").write_text("...")
    options = "--clusters", 3, "--contrast", 1, "cluster2", "--output-dir", tmp_path / "out"
    result = invoke_cli("explore", corpus, *options)

    assert "6 texts in 3 cluster(s)" in result.stdout
    assert "no words: 'empty.txt'" in result.stderr
    files = read_files(tmp_path / "out")
    assert set(files) == {
        *("report.html", "clusters.csv", "distances.csv", "frequencies.csv", "zeta.csv"),
        *("tree.nwk", "consensus.nwk"),
        *("dendrogram.svg", "consensus.svg", "text_map.svg", "zeta.svg"),
    }
    clusters = pd.read_csv(tmp_path / "out/clusters.csv")
    assert clusters.columns.tolist() == ["id", "cluster"]
    assert clusters["id"].tolist() == [f"'={index}.txt" for index in range(6)]
    assert clusters["cluster"][:3].tolist() == clusters["cluster"][3:].tolist()
    distances = pd.read_csv(tmp_path / "out/distances.csv", index_col=0)
    assert distances.equals(distances.T.rename_axis("id").rename_axis(columns=None))
    assert not distances.to_numpy().diagonal().any()
    frequencies = pd.read_csv(tmp_path / "out/frequencies.csv", index_col=0)
    assert frequencies.sum(axis=1).tolist() == pytest.approx([1] * 6)
    for name in "dendrogram", "consensus", "text_map":
        assert "=5" in ElementTree.fromstring(files[f"{name}.svg"]).itertext()
    removals = files["report.html"].partition('class="removals"')[2]
    assert "Gutenberg" in removals
    assert re.findall(r">(=\d\.txt)<", removals) == ["=1.txt"]


def test_command_rejects_output_that_would_change_the_corpus(tmp_path):
    generate_corpus(6).to_csv(tmp_path / "clusters.csv", index=False)
    original = read_files(tmp_path)
    result = invoke_cli("explore", tmp_path / "clusters.csv", "--output-dir", tmp_path)
    assert "would overwrite the input" in result.stderr
    result = invoke_cli("explore", tmp_path, "--output-dir", tmp_path / "out")
    assert "inside the corpus" in result.stderr
    assert read_files(tmp_path) == original


def test_pipeline_writes_the_files_of_the_command_and_previews_charts(tmp_path):
    generate_corpus(9, words=200).to_csv(corpus := tmp_path / "corpus.csv", index=False)
    invoke_cli("explore", corpus, "--contrast", "coast", "town", "--output-dir", tmp_path / "out")
    data_dir = tmp_path / "data"
    for contrast in None, "coast+town", "coast+town":
        run_kedro("explore", train=corpus, explore={"contrast": contrast}, data_dir=data_dir)
    directory = max(data_dir.glob("08_reporting/exploration/*/exploration"))
    assert read_files(directory) == read_files(tmp_path / "out")
    assert len([*data_dir.glob("**/vectors.pkl/*/vectors.pkl")]) == 1
    with create_session(data_dir=data_dir) as session:
        catalog = session.load_context().catalog
    for name in "dendrogram", "consensus", "text_map", "zeta":
        assert base64.b64decode(catalog[f"explore.{name}"].preview()).startswith(b"\x89PNG")


@pytest.mark.parametrize("text_count", [5, pytest.param(500, marks=pytest.mark.slow)])
def test_page_escapes_markup_and_has_no_overlaps(browser, text_count, tmp_path):
    table = generate_corpus(text_count, words=100).replace({"author": LABELS})
    table.assign(id="<u>" + table["id"]).to_csv(tmp_path / "corpus.csv", index=False)
    options = "--contrast", LABELS["coast"], LABELS["field"], "--output-dir", tmp_path / "out"
    invoke_cli("explore", tmp_path / "corpus.csv", *options)

    assert open_page(browser, tmp_path / "out/report.html") == ([], set())
    assert get_text_contents(browser, "script, img, u, a[href]:not([href^='#'])") == []
    assert get_text_contents(browser, "h2 bdi") == [LABELS["coast"], LABELS["field"]]
    assert len(get_text_contents(browser, "td.neighbour")) == 3 * text_count
    assert len(get_text_contents(browser, "#trees text")) > 2 * text_count
    assert find_overlaps(browser, "svg text") == []
    assert not has_horizontal_overflow(browser)


def test_command_includes_disputed_files_without_scoring_them(tmp_path):
    for index, row in generate_corpus(7, words=1500).iterrows():
        directory = tmp_path / "corpus" / (row["author"] if index < 6 else "disputed")
        directory.mkdir(parents=True, exist_ok=True)
        (directory / f"{index}.txt").write_text(row["text"])
    result = invoke_cli("explore", tmp_path / "corpus", "--output-dir", tmp_path / "out")
    assert "7 texts in 3 cluster(s)" in result.stdout
    assert "against the labels: 1.000" in result.stdout
