import re

import pandas as pd
import pytest

from tests.support import generate_corpus, invoke_cli


def test_explain_colours_words_and_escapes_control_sequences(trained):
    text = "The gull [red]and[/red] :smile: the \x1b]0;title\x07 tide, the barley. "
    text += " ".join(generate_corpus(12)["text"][::3])
    environment = {"FORCE_COLOR": "1", "TERM": "xterm-256color", "NO_COLOR": None}
    output = invoke_cli("explain", "--text", text, "--data-dir", trained, env=environment).stdout
    assert re.search(r"48;5;\d+mgull\x1b", output)
    plain = re.sub(r"\x1b\[[\d;]*m", "", output)
    assert "gull [red]and[/red]" in plain and ":smile:" in plain
    assert "For coast:" in plain
    assert not {"\x1b", "\x07"} & set(plain)


def test_explain_selects_texts_by_id_or_limit(trained, corpus):
    arguments = ["explain", corpus / "test.csv", "--data-dir", trained]
    first = invoke_cli(*arguments, "--limit", 2)
    selected = invoke_cli(*arguments, "--id", "t1000-41")
    assert re.findall(r"^t1000-\d+", first.stdout, re.M) == ["t1000-0", "t1000-1"]
    assert "Explaining the first 2" in first.stderr
    assert re.findall(r"^t1000-\d+", selected.stdout, re.M) == ["t1000-41"]


def test_explain_selects_a_series_by_its_value(trained, tmp_path):
    generate_corpus(9).assign(account=["x1", "x2", "x3"] * 3).to_csv(tmp_path / "a.csv")
    arguments = ["explain", tmp_path / "a.csv", "--data-dir", trained, "--group-by", "account"]
    assert re.findall(r"^x\d", invoke_cli(*arguments, "--limit", 2).stdout, re.M) == ["x1", "x2"]
    assert re.findall(r"^x\d", invoke_cli(*arguments, "--id", "x3").stdout, re.M) == ["x3"]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--id", "no text with the id"),
        ("--against", "has no label"),
    ],
)
def test_explain_reports_invalid_option(trained, corpus, option, message):
    texts = corpus / "test.csv"
    result = invoke_cli("explain", texts, "--data-dir", trained, option, texts)
    assert result.exit_code == 1
    assert message in result.stderr


def test_explain_exports_series_and_spans(trained, tmp_path):
    text = " ".join(generate_corpus(600, 4)["text"][::3])
    paths = "--series", tmp_path / "series.csv", "--spans", tmp_path / "spans.csv"
    options = "--data-dir", trained, "--words", 1, "--open-set", "--against", "town"
    result = invoke_cli("explain", "--text", text, "--text", "Short.", *options, *paths)
    assert "Log odds of coast against town" in result.stdout
    series, spans = pd.read_csv(paths[1]), pd.read_csv(paths[3])
    assert series.columns[-4:].tolist() == ["p_coast", "p_field", "p_town", "unknown_probability"]
    assert series["start_offset"].is_monotonic_increasing
    assert spans[["id", "label", "start_offset"]].to_numpy().tolist() == [[1, "coast", 0]]
    assert spans["end_offset"][0] == series["end_offset"].max() == len(text.rstrip(".;, "))
