"""Files written by the release with format 2 (commit b2084a7) load and give the same results."""

import numpy as np
import pytest

from author_id import Verifier
from tests.saved.releases import (
    assert_commands_read_data_directory,
    assert_model_predicts_expected,
    get_archive_path,
    list_models,
    read_expected_results,
)


@pytest.mark.parametrize("name", list_models("format_2"))
def test_model_gives_release_predictions(name, tmp_path):
    assert_model_predicts_expected(name, tmp_path)


def test_verifier_gives_release_ratios_also_after_saving_again(tmp_path):
    expected = read_expected_results("format_2/verifier")
    original = Verifier.load(get_archive_path("format_2/verifier"))
    original.save(tmp_path / "verifier.zip")
    for verifier in original, Verifier.load(tmp_path / "verifier.zip"):
        actual = verifier.predict_table(expected[["known", "questioned"]])
        np.testing.assert_allclose(actual["log10_lr"], expected["log10_lr"], atol=1e-3)
        assert actual["decision"].tolist() == expected["decision"].tolist()


def test_commands_read_data_directory(tmp_path):
    assert_commands_read_data_directory("format_2", tmp_path)
