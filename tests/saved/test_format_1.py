"""Files written by the release (commit 4fa5687) still load and give the same predictions."""

import io
import json
import shutil
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from author_id import Attributor
from author_id.persistence.registry import BUILT_IN_COMPONENTS
from tests.support import invoke_cli

FIXTURE_DIRECTORY = Path(__file__).with_name("format_1")
ARCHIVE_NAMES = sorted(path.stem for path in FIXTURE_DIRECTORY.glob("*.zip"))
REQUIRED_MODULES = {
    "gensim": ["gensim"],
    "korean": ["kiwipiepy"],
    "neural": ["torch"],
    "pretrained": ["torch", "transformers"],
}
FORMAT_1_COMPONENT_COUNT = 52
CUSTOM_ARCHIVE = "needs_trust/custom"
CUSTOM_COMPONENT = "tests.saved.format_1.custom_features.LetterProjection"


def get_archive_path(name):
    """Return the path of archive `name`, or skip the test if it needs a missing extra."""
    for module in REQUIRED_MODULES.get(name, []):
        pytest.importorskip(module)
    return FIXTURE_DIRECTORY / f"{name}.zip"


def read_expected_predictions(name):
    """Return probabilities indexed by text, and the open-set labels or None."""
    table = pd.read_csv(FIXTURE_DIRECTORY / f"{name}.csv", index_col="text")
    return table.drop(columns="open_set", errors="ignore"), table.get("open_set")


def get_tolerance(name):
    # Pretrained members compute in bfloat16 or float32, depending on the hardware.
    return 0.03 if name == "pretrained" else 1e-4


def read_encoded_values(name):
    """Return every JSON object in the archive's model.json that has a type tag."""
    objects = []
    with ZipFile(FIXTURE_DIRECTORY / f"{name}.zip") as archive:
        json.loads(archive.read("model.json"), object_hook=lambda x: objects.append(x) or x)
    return [value for value in objects if "$" in value]


def assert_command_predicts_expected(name, tmp_path, *options):
    probabilities, open_set_labels = read_expected_predictions(name)
    input_path = tmp_path / "texts.csv"
    pd.DataFrame({"text": probabilities.index}).to_csv(input_path, index_label="id")
    open_set_option = [] if open_set_labels is None else ["--open-set"]
    result = invoke_cli("predict", input_path, *options, *open_set_option)
    assert result.exit_code == 0, result.output
    output = pd.read_csv(io.StringIO(result.stdout))
    actual = output[[f"p_{label}" for label in probabilities]]
    np.testing.assert_allclose(actual, probabilities, atol=get_tolerance(name))
    if open_set_labels is not None:
        assert output["predicted"].tolist() == open_set_labels.tolist()


def test_archives_cover_every_component_name_and_value_kind():
    values = [x for name in [*ARCHIVE_NAMES, CUSTOM_ARCHIVE] for x in read_encoded_values(name)]
    component_names = {value["name"] for value in values if value["$"] == "component"}
    component_names.remove(CUSTOM_COMPONENT)
    assert len(component_names) == FORMAT_1_COMPONENT_COUNT
    assert component_names <= set(BUILT_IN_COMPONENTS)
    kinds = {"array", "component", "csc", "csr", "dict", "skops", "tuple", "xgboost"}
    assert {value["$"] for value in values} == kinds


def test_blended_archive_has_two_stages():
    (ensemble,) = (x for x in read_encoded_values("blended") if x.get("name") == "ensemble")
    assert len(ensemble["state"]["stages_"]) == 2


@pytest.mark.parametrize("name", ARCHIVE_NAMES)
def test_archive_gives_release_predictions(name):
    model = Attributor.load(get_archive_path(name))
    probabilities, open_set_labels = read_expected_predictions(name)
    texts = probabilities.index
    assert model.classes_.tolist() == list(probabilities)
    np.testing.assert_allclose(model.predict_proba(texts), probabilities, atol=get_tolerance(name))
    if open_set_labels is not None:
        assert model.predict(texts, open_set=True).tolist() == open_set_labels.tolist()


@pytest.mark.parametrize("name", ARCHIVE_NAMES)
def test_archive_saved_again_gives_same_predictions(name, tmp_path):
    model = Attributor.load(get_archive_path(name))
    model.save(tmp_path / "model.zip")
    texts = read_expected_predictions(name)[0].index
    reloaded = Attributor.load(tmp_path / "model.zip")
    np.testing.assert_array_equal(reloaded.predict_proba(texts), model.predict_proba(texts))


@pytest.mark.parametrize("name", ARCHIVE_NAMES)
def test_predict_command_reads_archive(name, tmp_path):
    assert_command_predicts_expected(name, tmp_path, "--model", get_archive_path(name))


def test_predict_command_reads_archive_with_trusted_classes(tmp_path):
    options = "--trust", CUSTOM_COMPONENT, "--trust", "sklearn.tree._tree.Tree"
    archive_path = get_archive_path(CUSTOM_ARCHIVE)
    assert_command_predicts_expected(CUSTOM_ARCHIVE, tmp_path, "--model", archive_path, *options)


@pytest.fixture
def data_directory(tmp_path):
    return shutil.copytree(FIXTURE_DIRECTORY / "data_directory", tmp_path / "data")


def test_predict_command_reads_data_directory(data_directory, tmp_path):
    assert_command_predicts_expected("data_directory", tmp_path, "--data-dir", data_directory)


def test_runs_list_shows_release_run(data_directory):
    (record_path,) = (data_directory / "runs").glob("*.json")
    log_loss = json.loads(record_path.read_text())["scores"]["ensemble"]["cv"]["log_loss"]
    result = invoke_cli("runs", "list", "--data-dir", data_directory)
    assert result.exit_code == 0, result.output
    for expected in (record_path.stem, "complete", "word_lm", f"{log_loss:.4f}"):
        assert expected in result.output
