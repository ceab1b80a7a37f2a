"""The forms that `data_dir` may take."""

import os
import shutil

import pytest
from kedro.utils import CLOUD_PROTOCOLS

from author_id.errors import UserError
from author_id.runs.records import store
from author_id.runs.records.schema import RunRecord
from tests.support import PROJECT, invoke_cli, run_program


@pytest.mark.parametrize("template", ["~/runs", "file://{home}/runs", "file://~/runs"])
def test_runs_list_resolves_data_dir(tmp_path, monkeypatch, template):
    monkeypatch.setenv("HOME", str(tmp_path))
    record = RunRecord("2020-01-01T00.00.00.000Z", "complete", "host", 1, 0)
    store.RunStore(tmp_path / "runs").write_record(record)
    result = invoke_cli("runs", "list", f"--data-dir={template.format(home=tmp_path)}")
    assert record.id in result.stdout


@pytest.mark.parametrize(
    "url", ["memory://user:hunter2@host/runs", "memory://runs", "simplecache::memory:///runs"]
)
def test_data_dir_rejects_url_that_kedro_resolves_differently(url):
    with pytest.raises(UserError, match=r"`data_dir` cannot be .* gcs, .* s3, ") as error:
        store.RunStore(url)
    assert "hunter2" not in str(error.value)


def test_data_dir_accepts_url_without_host():
    assert store.RunStore("memory:///runs").get_path("a") == "/runs/a"


def test_cloud_protocols_match_kedro():
    assert set(store.CLOUD_PROTOCOLS) == set(CLOUD_PROTOCOLS)


@pytest.mark.parametrize(
    ("assignment", "imports_kedro"),
    [
        ('"data_dir": "elsewhere"  # comment', False),
        ("name: where\ndata_dir: else${name}", True),
    ],
)
def test_commands_read_data_dir_from_local_environment(tmp_path, assignment, imports_kedro):
    shutil.copytree(PROJECT / "conf/base", tmp_path / "conf/base")
    (tmp_path / "conf/local").mkdir()
    (tmp_path / "conf/local/parameters.yml").write_text(assignment)
    variables = {**os.environ, "KEDRO_ENV": "", "PYTHONPROFILEIMPORTTIME": "1"}
    result = run_program("author-id", "predict", "--text", "A.", cwd=tmp_path, env=variables)
    assert f"no trained model in {tmp_path / 'elsewhere'};" in result.stderr
    assert (" kedro.config" in result.stderr) == imports_kedro


def test_runs_reads_data_dir_from_env_option(tmp_path):
    (tmp_path / "parameters.yml").write_text(f"data_dir: {tmp_path}/elsewhere")
    assert "elsewhere" in invoke_cli("runs", "--env", tmp_path, "list").stdout
