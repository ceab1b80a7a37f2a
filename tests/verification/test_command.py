import hashlib
import io
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from author_id.report.verification_page import describe_support, format_ratio
from tests.support import get_latest_version, invoke_cli, run_kedro
from tests.verification.corpora import (
    generate_pairs,
    generate_text,
    write_pan_problems,
    write_texts,
)


def read_csv(text):
    return pd.read_csv(io.StringIO(text), dtype={"id": str}, keep_default_na=False)


def run_verify(*arguments):
    result = invoke_cli("verify", *arguments)
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture(scope="module")
def data_directory(tmp_path_factory):
    """Shared, so that the pipeline fits the verifier once."""
    return tmp_path_factory.mktemp("data")


def test_command_pipeline_and_saved_model_agree(files, data_directory, tmp_path):
    case = [files / "questioned", "--known", files / "known"]
    saving = "--save-model", tmp_path / "saved.zip"
    result = run_verify(*case, "--reference", files / "reference", *saving)
    table = read_csv(result.stdout)
    assert table[["id", "decision", "reason"]].to_numpy().tolist() == [
        ["a.txt", "same", ""],
        ["b.txt", "different", ""],
        ["c.txt", "inconclusive", "too_short"],
    ]
    assert "1 of 3 pair(s) are marked too_short" in result.stderr

    paths = {name: files / name for name in ("reference", "known", "questioned")}
    run_kedro("verify", data_dir=data_directory, **paths)
    assert get_latest_version(data_directory, "verification.csv").read_text() == result.stdout
    assert "Likelihood ratio" in get_latest_version(data_directory, "verification.html").read_text()
    pipeline_model = get_latest_version(data_directory, "verifier.zip")
    for model in (tmp_path / "saved.zip", files / "verifier.zip", pipeline_model):
        assert run_verify(*case, "--model", model).stdout == result.stdout


def test_pipeline_rereads_a_file_that_a_pair_table_names(files, data_directory, tmp_path):
    shutil.copytree(files / "known", tmp_path / "known")
    (tmp_path / "pairs.csv").write_text("known,questioned\nknown,q.txt\n")
    decisions = []
    for name in ("a.txt", "b.txt"):
        shutil.copy(files / "questioned" / name, tmp_path / "q.txt")
        paths = {"reference": files / "reference", "pairs": tmp_path / "pairs.csv"}
        run_kedro("verify", data_dir=data_directory, **paths)
        output = get_latest_version(data_directory, "verification.csv")
        decisions += read_csv(output.read_text())["decision"].tolist()
    assert decisions == ["same", "different"]


def test_pan_problems_are_a_reference_and_a_case(pair_fold, tmp_path):
    training, (X, same) = generate_pairs(30, first_author=200), generate_pairs(6)
    result = run_verify(
        *("--pairs", write_pan_problems(tmp_path / "test", X, same)),
        *("--reference", write_pan_problems(tmp_path / "train", *training)),
    )
    table = read_csv(result.stdout)
    assert table["id"].tolist() == [f"P0{index}" for index in range(6)]
    np.testing.assert_allclose(table["log10_lr"], pair_fold["estimator"][0].decision_function(X))
    assert "Against the ground truth: AUC 1.000" in result.stderr


@pytest.mark.parametrize("layout", ["csv", "semicolons", "jsonl", "xlsx", "paths"])
def test_pair_table_formats_give_the_same_result(layout, verifier, files, tmp_path):
    X = [(known[0], questioned) for known, questioned in generate_pairs(4)[0]]
    table = pd.DataFrame(X, columns=["known", "questioned"]).assign(id=["007", "b", "c", "d"])
    path = tmp_path / f"pairs.{layout if layout in ('jsonl', 'xlsx') else 'csv'}"
    if layout == "jsonl":
        table.assign(same=[True, False] * 2).to_json(path, orient="records", lines=True)
    elif layout == "xlsx":
        table.to_excel(path, index=False)
    elif layout == "semicolons":
        text = table.rename(columns=str.upper).to_csv(sep=";", index=False)
        path.write_text(f"My pairs;;\n{text};;\n\n", encoding="utf-8-sig")
    else:
        for side in ("known", "questioned") if layout == "paths" else ():
            names = [f"texts/{side} {name}.txt" for name in table["id"]]
            write_texts(tmp_path, dict(zip(names, table[side], strict=True)))
            table[side] = names
        table.to_csv(path, index=False)
    output = read_csv(run_verify("--pairs", path, "--model", files / "verifier.zip").stdout)
    assert output["id"].tolist() == table["id"].tolist()
    np.testing.assert_allclose(output["log10_lr"], verifier.decision_function(X))


def test_known_directory_name_excludes_that_reference_author(files, tmp_path):
    write_texts(tmp_path, {"Author3/new.txt": generate_text(3, 8), "q.txt": generate_text(3, 9)})
    arguments = tmp_path / "q.txt", "--known", tmp_path / "Author3"
    result = run_verify(*arguments, "--model", files / "verifier.zip")
    assert "were excluded: 'author3'" in result.stderr


def test_report_has_every_section_and_escapes_ids(files, tmp_path):
    text = (files / "questioned/a.txt").read_text()
    table = pd.DataFrame({"id": ["<script>", "=1+1"], "text": [text, "Hi."]})
    table.to_csv(tmp_path / "q.csv", index=False)
    run_verify(
        *(tmp_path / "q.csv", "--known", files / "known", "--model", files / "verifier.zip"),
        *("--report", tmp_path / "report.html", "--output", tmp_path / "out.csv"),
    )
    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page
    assert "\n=1+1" not in (tmp_path / "out.csv").read_text()
    for expected in [
        *("&lt;script&gt;", "support for the same author", "Cllr", "<svg", "is too short"),
        *("point to the same author", "point to different authors", "Normalised cosine"),
        *("0.txt", "1.txt", "q.csv", "author11", "95% interval", "--group-by"),
        hashlib.sha256((tmp_path / "q.csv").read_bytes()).hexdigest(),
        hashlib.sha256((files / "known/1.txt").read_bytes()).hexdigest(),
    ]:
        assert expected in page
    unscored_section = page.partition('id="pair-2"')[2].partition("</article>")[0]
    assert "was not scored" in unscored_section
    assert not re.search("ratio|Probability|compared", unscored_section)


def test_suspects_are_their_own_reference_and_series_give_one_row_each(reference, tmp_path):
    reference.to_csv(tmp_path / "suspects.csv", index=False)
    rows = [(f"acct{a}", generate_text(a, work, 30)) for a in (2, 50) for work in range(9, 29)]
    pd.DataFrame(rows, columns=["account", "text"]).to_csv(tmp_path / "q.csv", index=False)
    result = run_verify(
        *(tmp_path / "q.csv", "--group-by", "account"),
        *("--known", tmp_path / "suspects.csv", "--reference", tmp_path / "suspects.csv"),
    )
    table = read_csv(result.stdout)
    assert table["id"].tolist() == ["acct2"] * 12 + ["acct50"] * 12
    best = table.loc[table["log10_lr"].idxmax()]
    assert best[["id", "known_author", "decision"]].tolist() == ["acct2", "author2", "same"]
    assert (table["decision"] == "same").sum() <= 2


def test_known_may_be_repeated(files, tmp_path):
    result = run_verify(
        *(files / "questioned/a.txt", "--known", files / "known"),
        *("--known", files / "reference/author1", "--model", files / "verifier.zip"),
        *("--report", tmp_path / "report.html"),
    )
    rows = read_csv(result.stdout)[["known_author", "decision"]].to_numpy().tolist()
    assert rows == [["known", "same"], ["author1", "different"]]
    assert "known author <bdi>author1" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("log10_lr", "ratio", "support"),
    [
        (0, "1", "No support for either hypothesis"),
        (np.log10(9.96), "9.9", "Weak support for the same author"),
        (-np.log10(1.98), "1/1.9", "No support for either hypothesis"),
        (0.5, "3.2", "Weak support for the same author"),
        (-1.5, "1/32", "Moderate support for different authors"),
        (2.5, "320", "Moderately strong support for the same author"),
    ],
)
def test_verbal_scale(log10_lr, ratio, support):
    assert (format_ratio(log10_lr), describe_support(log10_lr)) == (ratio, support)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("questioned --known known", "needs a reference"),
        ("--reference reference", "nothing to verify"),
        ("questioned --model verifier.zip", "with `known`"),
        ("questioned --known known --pairs p.csv --model verifier.zip", "`pairs` alone"),
        ("--pairs p.csv --model verifier.zip --reference reference", "keep one"),
        ("--pairs p.csv --model verifier.zip --set verification.min_ratio=3", "cannot be set"),
        ("--pairs known --model verifier.zip", "no PAN problems"),
        ("--pairs missing.csv --model verifier.zip", "'absent.txt'"),
        ("--pairs authors.csv --model verifier.zip", "0 columns named 'known'"),
        ("--pairs p.csv --reference p.csv", "no ground truth"),
        ("--pairs p.csv --model verifier.zip --output questioned/a.txt", "overwrite"),
    ],
)
def test_invalid_usage_is_rejected(arguments, message, files, tmp_path, monkeypatch):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    tables = {
        "p.csv": "known,questioned\nknown,questioned/a.txt\n",
        "missing.csv": "known,questioned\nknown,absent.txt\n",
        "authors.csv": "text,author\nOne text.,Poe\nAnother text.,Shelley\n",
    }
    monkeypatch.chdir(write_texts(tmp_path, tables))
    result = invoke_cli("verify", *arguments.split())
    assert result.exit_code == 1
    assert message in result.stderr
