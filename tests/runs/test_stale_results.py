"""Changes to a user's hooks, code and files never give an earlier result."""

import importlib
import sys

import pandas as pd
import pytest
from kedro.framework.hooks import hook_impl

from author_id.utils import compressed_pickle
from tests.runs.project import FUNCTION_PARAMS, get_executed_nodes

FIT = "model.featurize.letters.fit"
READ_ON_CALL = """
from pathlib import Path

def count_letters(text):
    return [text.count(letter) for letter in Path(__file__).with_name("letters.txt").read_text()]
"""
READ_ON_IMPORT = """
LETTERS = open(__file__.replace("custom_counts.py", "letters.txt")).read()

def count_letters(text):
    return [text.count(letter) for letter in LETTERS]
"""
LATE_IMPORT = """
import sys

def count_letters(text):
    sys.path.append(__file__.replace("custom_counts.py", "helpers"))
    import late_letters
    sys.path.pop()
    return [text.count(letter) for letter in late_letters.LETTERS]
"""
DYNAMIC_IMPORT = LATE_IMPORT.replace(
    "import late_letters", "late_letters = __import__('late_' + 'letters')"
)
CONSTANT = "def count_letters(text):\n    return [text.count(letter) for letter in 'ae']\n"


class ReturnSubset:
    @hook_impl
    def before_node_run(self, inputs):
        return (
            {"raw_train": inputs["raw_train"].query("label != 'town'")}
            if "raw_train" in inputs
            else None
        )


class ModifyInPlace:
    @hook_impl
    def after_dataset_loaded(self, dataset_name, data):
        if dataset_name == "raw_train":
            data.loc[:, "label"] = data["label"].replace("town", "field")


def count_labels(project):
    record = project.run("ingest", test=None)
    return pd.read_parquet(project.get_dataset_path(record, "documents_train"))["label"].nunique()


@pytest.mark.parametrize("hook", [ReturnSubset(), ModifyInPlace()])
def test_result_of_data_changed_by_hook_is_not_reused(project, set_hooks, hook):
    set_hooks(hook)
    assert count_labels(project) == 2
    set_hooks()
    assert count_labels(project) == 3


def test_hook_that_replaces_input_overrides_stored_result(project, first_run, set_hooks):
    set_hooks(ReturnSubset())
    assert project.read_submission(project.run()) != project.read_submission(first_run)
    set_hooks()
    record = project.run()
    assert not get_executed_nodes(record)
    assert project.read_submission(record) == project.read_submission(first_run)


def compute_features(project):
    """Return the nodes that a run executes, and the number of features that it has."""
    record = project.run(options={"to_outputs": ["letters.features_train"]}, **FUNCTION_PARAMS)
    with project.get_dataset_path(record, "letters.features_train").open("rb") as stream:
        features = compressed_pickle.load(stream)
    return get_executed_nodes(record), features.shape[1]


@pytest.mark.parametrize(
    "source",
    [READ_ON_CALL, READ_ON_IMPORT, LATE_IMPORT, DYNAMIC_IMPORT],
    ids=["read_on_call", "read_on_import", "late_import", "dynamic_import"],
)
def test_edited_lexicon_or_helper_executes_its_reader(project, first_run, write_module, source):
    results = []
    for letters in ("ae", "ae", "aeo"):
        directory = write_module("custom_counts", source).parent
        (directory / "letters.txt").write_text(letters)
        (directory / "helpers").mkdir(exist_ok=True)
        (directory / "helpers/late_letters.py").write_text(f"LETTERS = {letters!r}")
        results.append(compute_features(project))
        sys.modules.pop("late_letters", None)
    assert results[::2] == [({FIT}, 2), ({FIT}, 3)]
    # A dynamic import depends on every loaded module, including those of other tests.
    assert results[1] == (set(), 2) or source == DYNAMIC_IMPORT


def test_key_follows_the_code_that_the_process_has_loaded(project, first_run, write_module):
    path = write_module("custom_counts", CONSTANT)
    importlib.import_module("custom_counts")
    path.write_text(CONSTANT.replace("ae", "aeo"))
    assert compute_features(project) == ({FIT}, 2)
    importlib.reload(sys.modules["custom_counts"])
    assert compute_features(project) == ({FIT}, 3)
    write_module("custom_counts", CONSTANT)
    assert compute_features(project) == (set(), 2)
