import base64
import json
import re
from io import StringIO

import numpy as np
import pandas as pd
import yaml
from scipy.spatial.distance import cdist

from author_id.pipelines.report import nodes
from author_id.report.answers import format_test_texts
from author_id.report.plots import CHART_BUILDERS
from tests.support import create_session, generate_corpus, get_latest_version, invoke_cli, run_kedro


def read_report(data_dir):
    return get_latest_version(data_dir, "report.html").read_text(encoding="utf-8")


def test_report_shows_run_metrics(trained):
    page = read_report(trained)
    metrics = json.loads(get_latest_version(trained, "metrics.json").read_text())
    for name, splits in [("ensemble", metrics["ensemble"]), *metrics["models"].items()]:
        row = page.partition(f'"name">{name}</bdi>\n')[2].partition("<tr")[0]
        assert f">{splits['cv']['log_loss']:.3f}\n" in row
        assert f">{splits['test']['log_loss']:.3f}<" in row
    assert "train.csv: text from" in page
    assert "test.csv: text from" in page


def test_every_report_table_has_json_preview(trained):
    with create_session(data_dir=trained) as session:
        catalog = session.load_context().catalog
    previews = {name: catalog[name].preview() for name in catalog.filter(r"^report\.")}
    json.dumps(previews, allow_nan=False)
    assert len(previews) == 12
    for name in CHART_BUILDERS:
        assert base64.b64decode(previews.pop(f"report.{name}")).startswith(b"\x89PNG")
    assert all(preview["data"] for preview in previews.values())


def test_report_for_blended_and_tuned_preset_without_test_input_or_style_view(tmp_path):
    table = generate_corpus(2100).sort_values("author", ascending=False)
    table.to_csv(tmp_path / "train.csv", index=False)
    settings = {
        "models": {"bayes_counts": {"cross_fit": False}},
        "presets": {"custom": ["bayes_tuned", "bayes_counts"]},
    }
    (tmp_path / "env").mkdir()
    (tmp_path / "env/parameters.yml").write_text(yaml.safe_dump(settings))
    data_dir = tmp_path / "data"
    run_kedro(
        env=tmp_path / "env", train=tmp_path / "train.csv", preset="custom", data_dir=data_dir
    )

    page = read_report(data_dir)
    assert "Grid search of bayes_tuned" in page
    assert page.count("<td>chosen") == 1
    assert "of 420 held-out texts" in page
    assert "Test log loss" not in page
    errors = pd.read_parquet(max(data_dir.glob("**/mistakes.parquet/*/*.parquet")))
    words = table.set_index("id")["text"].str.findall(r"\w+")
    assert errors["excerpt"].str.findall(r"\w+").tolist() == words[errors["id"]].tolist()
    assert len(errors) > 5
    assert (
        get_latest_version(data_dir, "out_of_fold.csv")
        .read_text()
        .startswith("id,coast,field,town")
    )


def test_report_for_single_model_on_texts_without_words(tmp_path):
    table = pd.DataFrame({"text": ["?!", "!!!", "?", "...", ";", ", ,"], "label": [*"aaabbb"]})
    table.to_csv(tmp_path / "train.csv", index=False)
    columns = {"text": "text", "label": "label"}
    run_kedro(train=tmp_path / "train.csv", input=columns, preset="word_lm", data_dir=tmp_path)
    page = read_report(tmp_path)
    assert "No key terms." in page
    assert not re.search(r"\b(nan|inf)\b", page)


def test_metrics_without_test_labels_say_so(trained):
    with create_session(data_dir=trained) as session:
        catalog = session.load_context().catalog
    inputs = "ensemble.verdicts_test", "answers", "passages_test", "targets"
    predictions, answers, *tables = map(catalog.load, inputs)
    metrics = nodes.evaluate_on_test(predictions, answers[:0], *tables)
    assert metrics == {"ensemble": {"skipped": "The test texts have no true labels."}}
    cv_metrics = catalog.load("ensemble.figures_cv")
    assert nodes.collect_metrics(cv_metrics, {}, metrics)["ensemble"].keys() == {"cv"}


def test_report_opens_with_test_series_that_match_predict(tmp_path):
    train, test = generate_corpus(18, words=500), generate_corpus(7, seed=1, words=250)
    test = test.assign(account=[*"abcabcd"])
    test.loc[6, "text"] = "The sea."
    for name, table in {"train": train, "test": test}.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    paths = {name: tmp_path / f"{name}.csv" for name in ("train", "test")}
    run_kedro(**paths, input={"group_by": "account"}, preset="word_lm", data_dir=tmp_path)
    result = invoke_cli("predict", paths["test"], "--group-by", "account", "--data-dir", tmp_path)

    with create_session(data_dir=tmp_path) as session:
        catalog = session.load_context().catalog
    listed, expected = catalog.load("report.test_texts"), pd.read_csv(StringIO(result.stdout))
    assert listed[["id", "predicted"]].values.tolist() == expected.iloc[:, :2].values.tolist()
    np.testing.assert_allclose(listed["confidence"], expected["confidence"], atol=1e-4)
    assert listed["label"].tolist() == test["author"][:4].tolist()
    centres = catalog.load("report.style_map").groupby("label")[["x", "y"]].mean()
    nearest = cdist(listed[["x", "y"]][:3], centres).argmin(axis=1)
    assert centres.index[nearest].tolist() == test["author"][:3].tolist()
    assert listed["x"].isna().tolist() == [False, False, False, True]
    line = format_test_texts(listed)[0]
    assert line.startswith(f"a: coast {expected['confidence'][0]:.1%}, someone else ")

    page = read_report(tmp_path)
    assert re.findall(r'<section id="(.*?)"', page)[:3] == ["test-texts", "map", "models"]
    assert "<title>a: coast " in page
    assert "of 4 test texts are correct" in page
    assert "test macro-F1" in page
