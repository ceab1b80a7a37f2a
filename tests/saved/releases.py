"""Access to the files that earlier releases wrote. A name is a path such as `format_1/fast`."""

import io
import json
import shutil
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from author_id import Attributor
from tests.support import invoke_cli

DIRECTORY = Path(__file__).parent
REQUIRED_MODULES = {
    "format_1/gensim": ["gensim"],
    "format_1/korean": ["kiwipiepy"],
    "format_1/neural": ["torch"],
    "format_1/pretrained": ["torch", "transformers"],
}


def list_models(release):
    paths = sorted((DIRECTORY / release).glob("*.zip"))
    return [f"{release}/{path.stem}" for path in paths if path.stem != "verifier"]


def get_archive_path(name):
    """Return the path of archive `name`, or skip the test if it needs a missing extra."""
    for module in REQUIRED_MODULES.get(name, []):
        pytest.importorskip(module)
    return DIRECTORY / f"{name}.zip"


def read_expected_results(name):
    return pd.read_csv(DIRECTORY / f"{name}.csv")


def read_encoded_values(name):
    """Return every JSON object in the archive's model.json that has a type tag."""
    objects = []
    with ZipFile(DIRECTORY / f"{name}.zip") as archive:
        json.loads(archive.read("model.json"), object_hook=lambda x: objects.append(x) or x)
    return [value for value in objects if "$" in value]


def assert_model_predicts_expected(name, tmp_path):
    """Check the archive in Python, after saving it in the current format, and in `predict`."""
    model, expected = Attributor.load(get_archive_path(name)), read_expected_results(name)
    assert model.classes_.tolist() == _get_labels(expected)
    table = model.predict_table(expected["text"])
    _assert_probabilities_match(table, expected, name)
    if "confidence" in expected:
        np.testing.assert_allclose(table["confidence"], expected["confidence"], atol=1e-4)

    model.save(tmp_path / "model.zip")
    reloaded = Attributor.load(tmp_path / "model.zip")
    pd.testing.assert_frame_equal(reloaded.predict_table(expected["text"]), table, check_exact=True)
    if "open_set" in expected:
        labels = reloaded.predict(expected["text"], open_set=True)
        assert labels.tolist() == expected["open_set"].tolist()
    assert_command_predicts_expected(name, tmp_path, "--model", get_archive_path(name))


def assert_command_predicts_expected(name, tmp_path, *options):
    expected = read_expected_results(name)
    expected[["text"]].to_csv(tmp_path / "texts.csv", index_label="id")
    open_set_option = ["--open-set"] if "open_set" in expected else []
    result = invoke_cli("predict", tmp_path / "texts.csv", *options, *open_set_option)
    assert result.exit_code == 0, result.output
    table = pd.read_csv(io.StringIO(result.stdout))
    _assert_probabilities_match(table, expected, name)
    if open_set_option:
        assert table["predicted"].tolist() == expected["open_set"].tolist()


def assert_commands_read_data_directory(release, tmp_path):
    """Check that `predict` finds the run's model, and that `runs` shows its record."""
    name = f"{release}/data_directory"
    options = "--data-dir", shutil.copytree(DIRECTORY / name, tmp_path / "data")
    assert_command_predicts_expected(name, tmp_path, *options)
    (record_path,) = (DIRECTORY / name / "runs").glob("*.json")
    log_loss = json.loads(record_path.read_text())["scores"]["ensemble"]["cv"]["log_loss"]
    for arguments in ["list"], ["show", record_path.stem]:
        result = invoke_cli("runs", *arguments, *options)
        assert result.exit_code == 0, result.output
        for expected in (record_path.stem, "complete", "word_lm", f"{log_loss:.4f}"):
            assert expected in result.output


def _get_labels(expected):
    return [column for column in expected if column not in ("text", "confidence", "open_set")]


def _assert_probabilities_match(table, expected, name):
    # Pretrained members compute in bfloat16 or float32, depending on the hardware.
    tolerance = 0.03 if name == "format_1/pretrained" else 1e-4
    labels = _get_labels(expected)
    np.testing.assert_allclose(table[[f"p_{x}" for x in labels]], expected[labels], atol=tolerance)
