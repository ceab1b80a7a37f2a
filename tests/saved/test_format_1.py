"""Files written by the release with format 1 (commit 4fa5687) load and give the same results."""

import pytest

from author_id.persistence.registry import BUILT_IN_COMPONENTS
from tests.saved.releases import (
    assert_command_predicts_expected,
    assert_commands_read_data_directory,
    assert_model_predicts_expected,
    get_archive_path,
    list_models,
    read_encoded_values,
)

MODELS = list_models("format_1")
COMPONENT_COUNT = 52
CUSTOM_MODEL = "format_1/needs_trust/custom"
CUSTOM_COMPONENT = "tests.saved.format_1.custom_features.LetterProjection"


def test_archives_cover_every_component_name_and_value_kind():
    values = [x for name in [*MODELS, CUSTOM_MODEL] for x in read_encoded_values(name)]
    component_names = {value["name"] for value in values if value["$"] == "component"}
    component_names.remove(CUSTOM_COMPONENT)
    assert len(component_names) == COMPONENT_COUNT
    assert component_names <= set(BUILT_IN_COMPONENTS)
    kinds = {"array", "component", "csc", "csr", "dict", "skops", "tuple", "xgboost"}
    assert {value["$"] for value in values} == kinds


def test_blended_archive_has_two_stages():
    (ensemble,) = (
        x for x in read_encoded_values("format_1/blended") if x.get("name") == "ensemble"
    )
    assert len(ensemble["state"]["stages_"]) == 2


@pytest.mark.parametrize("name", MODELS)
def test_model_gives_release_predictions(name, tmp_path):
    assert_model_predicts_expected(name, tmp_path)


def test_model_with_trusted_classes_and_no_code_hashes_gives_release_predictions(tmp_path):
    options = "--trust", CUSTOM_COMPONENT, "--trust", "sklearn.tree._tree.Tree"
    archive_path = get_archive_path(CUSTOM_MODEL)
    assert_command_predicts_expected(CUSTOM_MODEL, tmp_path, "--model", archive_path, *options)


def test_commands_read_data_directory(tmp_path):
    assert_commands_read_data_directory("format_1", tmp_path)
