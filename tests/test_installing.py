import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from zipfile import ZipFile

import pytest

from tests.support import PROJECT, get_latest_version


def run_pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments)], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_package_runs_sample_in_empty_directory(source, tmp_path):
    package, venv_directory, empty = (
        f"git+{PROJECT.as_uri()}",
        tmp_path / "venv",
        tmp_path / "empty",
    )
    if source == "wheel":
        project = tmp_path / "project"
        for name in ("src", "conf"):
            shutil.copytree(
                PROJECT / name, project / name, ignore=shutil.ignore_patterns("__pycache__")
            )
        for path in [PROJECT / "pyproject.toml", PROJECT / "README.md", *PROJECT.glob("LICEN*")]:
            shutil.copy(path, project)
        (project / "src" / "my_features.py").write_text("RATE = 1")
        run_pip("wheel", "--no-deps", "--wheel-dir", tmp_path, project)
        (package,) = tmp_path.glob("*.whl")
        assert "my_features.py" in ZipFile(package).namelist()
    venv.create(venv_directory)
    run_pip("--python", venv_directory, "install", "--no-deps", package)
    # This reuses the installed libraries, but not their editable link to the checkout.
    (packages,) = venv_directory.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))

    empty.mkdir()
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = [venv_directory / "bin" / "author-id", "train"]
    result = subprocess.run(
        command, cwd=empty, env=environment, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    assert "SAMPLE corpus" in result.stdout
    assert [path.name for path in empty.iterdir()] == ["data"]
    (record,) = empty.glob("data/runs/*.json")
    assert "numpy" in json.loads(record.read_text())["packages"]
    assert len(get_latest_version(empty / "data", "submission.csv").read_text().splitlines()) > 100
