"""Tags, `from_run` in the configuration, and the default model."""

from dataclasses import replace

import pytest

from author_id.errors import UserError
from author_id.runs.records.data_directory import find_model_location
from author_id.runs.records.schema import DatasetVersion, RunRecord
from author_id.runs.records.store import RunStore
from tests.support import invoke_cli

RUN_IDS = [f"2020-01-0{day}T00.00.00.000Z" for day in range(1, 5)]


@pytest.fixture
def store(tmp_path):
    """The records of four complete runs on a user's data."""
    store = RunStore(tmp_path / "data")
    for run_id in RUN_IDS:
        record = RunRecord(run_id, "complete", "host", 1, 0, parameters={"train": "train.csv"})
        record.datasets["saved_model"] = DatasetVersion(run_id, f"model.zip/{run_id}/model.zip")
        store.write_record(record)
    return store


def invoke_runs(store, *arguments):
    return invoke_cli("runs", "--data-dir", store.display_path, *arguments)


def find_model_run(store, run=None, env=None):
    return find_model_location(None, store.display_path, run, env).split("/")[-2]


def test_tag_names_run_until_it_is_moved_or_removed(store):
    invoke_runs(store, "tag", "01-01", "live")
    invoke_runs(store, "tag", "live", "week-1.0")
    assert find_model_run(store, "live") == RUN_IDS[0]
    assert "live,week-1.0" in invoke_runs(store, "list").stdout.splitlines()[-1]
    assert f"It was on {RUN_IDS[0]}" in invoke_runs(store, "tag", RUN_IDS[1], "live").stdout
    assert invoke_runs(store, "diff", "week-1.0", "live").stdout.split()[:2] == RUN_IDS[:2]
    invoke_runs(store, "untag", "live")
    with pytest.raises(UserError, match="No run has 'live'"):
        find_model_run(store, "live")
    assert "There is no tag 'live'" in invoke_runs(store, "untag", "live").output


@pytest.mark.parametrize("name", ["", "../live", "a/b", "2020", "01T00", "a b", "x" * 101])
def test_invalid_tag_is_rejected(store, name):
    assert "cannot be a tag" in invoke_runs(store, "tag", RUN_IDS[0], name).output
    assert store.read_tags() == {}


def test_prune_keeps_tagged_and_pinned_runs_and_lists_the_others(store, tmp_path):
    (tmp_path / "parameters.yml").write_text(f"from_run: {RUN_IDS[1]}")
    invoke_runs(store, "tag", RUN_IDS[0], "live")
    arguments = "prune", "--keep", 1, "--env", tmp_path
    assert invoke_runs(store, *arguments, "--dry-run").stdout.splitlines()[1:] == [RUN_IDS[2]]
    assert len(store.list_run_ids()) == 4
    invoke_runs(store, *arguments)
    assert set(RUN_IDS) - set(store.list_run_ids()) == {RUN_IDS[2]}


@pytest.mark.parametrize("assignment", ["from_run: live", "name: ve\nfrom_run: li${name}"])
def test_from_run_in_configuration_selects_model(store, tmp_path, assignment):
    (tmp_path / "parameters.yml").write_text(assignment)
    store.write_tag("live", RUN_IDS[0])
    assert find_model_run(store, env=str(tmp_path)) == RUN_IDS[0]
    assert find_model_run(store, RUN_IDS[2], str(tmp_path)) == RUN_IDS[2]


def test_sample_model_is_default_only_without_user_model(store):
    for record in store.iter_records(RUN_IDS[1:]):
        store.write_record(replace(record, parameters={"train": None}))
    invoke_runs(store, "prune", "--keep", 1)
    assert find_model_run(store) == RUN_IDS[0]
    assert find_model_run(store, RUN_IDS[3]) == RUN_IDS[3]
    store.delete_record(RUN_IDS[0])
    assert find_model_run(store) == RUN_IDS[3]
