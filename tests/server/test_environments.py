"""Conditions of a container or a service account: no writable path, backend or credentials."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest
from click.testing import CliRunner

from author_id.cli import main
from tests.server.support import LABELS, connect_to_process, encode_file
from tests.support import PROJECT, generate_corpus, invoke_cli, run_program

# Permissions restrict root only after it has dropped its capabilities.
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []


@pytest.mark.slow
def test_read_only_install_serves_without_a_writable_home(model_path):
    with tempfile.TemporaryDirectory() as name:
        directory, ignore = Path(name), shutil.ignore_patterns("__pycache__", "local")
        shutil.copytree(PROJECT / "src/author_id", directory / "author_id", ignore=ignore)
        shutil.copytree(PROJECT / "conf", directory / "author_id/conf", ignore=ignore)
        shutil.copy(model_path, directory)
        paths = {directory, *directory.rglob("*")}
        for path in paths:
            path.chmod(0o555)
        assert subprocess.run([*UNPRIVILEGED, "touch", directory / "probe"], check=False).returncode
        program = Path(sys.executable).with_name("author-id")
        process = subprocess.Popen(
            [*UNPRIVILEGED, program, "serve", "--model=model.zip", "--port=0"],
            cwd=directory,
            env={"PYTHONPATH": name, "HOME": name},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        with connect_to_process(process) as server:
            sentences = generate_corpus(600, seed=3).query("author == 'coast'")["text"]
            body = {"files": [encode_file("a.txt", "\n\n".join(sentences))]}
            prediction = server.client.post("/predict", json=body).json()["predictions"][0]
            assert prediction["predicted"] == LABELS["coast"]
            assert "<svg" in server.client.post("/page/explanation", json=body).text
        assert {directory, *directory.rglob("*")} == paths


def test_non_latin_label_is_written_to_a_legacy_code_page(model_path):
    arguments = "--model", str(model_path), "--text", "Lamp street clerk window."
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    result = run_program("author-id", "explain", *arguments, env=environment, errors="replace")
    assert (result.returncode, result.stderr) == (0, "")
    assert ascii(LABELS["town"])[1:-1] in result.stdout
    # CSV is UTF-8 wherever it is written.
    table = CliRunner(charset="cp1252").invoke(main, ["predict", *arguments]).stdout_bytes
    assert LABELS["town"].encode() in table


@pytest.mark.skipif(bool(find_spec("gcsfs")), reason="needs a backend that is not installed")
@pytest.mark.parametrize("option", ["--model", "--data-dir"])
def test_missing_backend_is_reported_in_one_line(option):
    result = invoke_cli("predict", "--text", "Words.", option, "gs://bucket/name")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert "install gcsfs" in result.stderr


@pytest.mark.parametrize(
    ("option", "message"), [("--model", "AWS_ACCESS_KEY_ID"), ("--data-dir", "credentials")]
)
def test_missing_credentials_are_reported_in_one_line(option, message, tmp_path):
    filesystem_class = pytest.importorskip("s3fs").S3FileSystem
    # Signing fails before any connection, and these variables rule out a search for credentials.
    environment = {name: None for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))} | {
        "HOME": str(tmp_path),
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": "http://127.0.0.1:0",
    }
    filesystem_class.clear_instance_cache()
    result = invoke_cli("predict", "--text", "Words.", option, "s3://bucket/name", env=environment)
    filesystem_class.clear_instance_cache()
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr
