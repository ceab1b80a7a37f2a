"""Files written by the release with format 2 (commit b2084a7) load and give the same results."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from author_id import Attributor, Verifier
from tests.support import invoke_cli

FIXTURE_DIRECTORY = Path(__file__).with_name("format_2")
ARCHIVE_NAMES = ["short_texts", "few_short_texts", "long_documents", "delta", "many_labels"]


def read_expected_results(name):
    return pd.read_csv(FIXTURE_DIRECTORY / f"{name}.csv")


def assert_model_predicts_expected(model, name):
    expected = read_expected_results(name)
    texts = expected["text"]
    np.testing.assert_allclose(model.predict_proba(texts), expected[model.classes_], atol=1e-4)
    confidences = model.predict_table(texts)["confidence"]
    np.testing.assert_allclose(confidences, expected["confidence"], atol=1e-4)
    assert model.predict(texts, open_set=True).tolist() == expected["open_set"].tolist()


def assert_verifier_predicts_expected(verifier):
    expected = read_expected_results("verifier")
    actual = verifier.predict_table(expected[["known", "questioned"]])
    np.testing.assert_allclose(actual["log10_lr"], expected["log10_lr"], atol=1e-3)
    assert actual["decision"].tolist() == expected["decision"].tolist()


@pytest.mark.parametrize("name", ARCHIVE_NAMES)
def test_archive_gives_release_predictions_also_after_saving_again(name, tmp_path):
    model = Attributor.load(FIXTURE_DIRECTORY / f"{name}.zip")
    assert_model_predicts_expected(model, name)
    model.save(tmp_path / "model.zip")
    assert_model_predicts_expected(Attributor.load(tmp_path / "model.zip"), name)


def test_verifier_gives_release_ratios_also_after_saving_again(tmp_path):
    verifier = Verifier.load(FIXTURE_DIRECTORY / "verifier.zip")
    assert_verifier_predicts_expected(verifier)
    verifier.save(tmp_path / "verifier.zip")
    assert_verifier_predicts_expected(Verifier.load(tmp_path / "verifier.zip"))


@pytest.fixture
def data_directory(tmp_path):
    return shutil.copytree(FIXTURE_DIRECTORY / "data_directory", tmp_path / "data")


def test_predict_command_reads_data_directory(data_directory):
    expected = read_expected_results("data_directory")
    result = invoke_cli(
        "predict",
        FIXTURE_DIRECTORY / "data_directory.csv",
        "--data-dir",
        data_directory,
        "--set",
        "input.text=text",
    )
    assert result.exit_code == 0, result.output
    output = pd.read_csv(io.StringIO(result.stdout))
    np.testing.assert_allclose(output["p_coast"], expected["coast"], atol=1e-4)


@pytest.mark.parametrize("command", ["list", "show"])
def test_runs_command_shows_release_run(data_directory, command):
    (record_path,) = (data_directory / "runs").glob("*.json")
    log_loss = json.loads(record_path.read_text())["scores"]["ensemble"]["cv"]["log_loss"]
    arguments = [record_path.stem] if command == "show" else []
    result = invoke_cli("runs", command, *arguments, "--data-dir", data_directory)
    assert result.exit_code == 0, result.output
    for expected in (record_path.stem, "complete", "word_lm", f"{log_loss:.4f}"):
        assert expected in result.output
