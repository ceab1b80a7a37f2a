"""A saved model that uses a user's code loads only if that code is trusted and unchanged."""

import json
import re
import sys
from zipfile import ZipFile

import numpy as np
import pytest

from author_id import Attributor
from author_id.errors import UserError
from tests.support import generate_corpus, get_latest_version, invoke_cli, run_kedro

SOURCES = {
    "user_helper": "SCALE = 1\n",
    "user_code": """
from user_helper import SCALE


def count_gulls(text):
    return SCALE * text.count("gull")


def compute_unused():
    return 0
""",
    "user_classes": """
from sklearn.ensemble import RandomForestClassifier

from author_id.component import Transformer


class Lengths(Transformer):
    def transform(self, X):
        return X["text"].str.len().to_numpy(float)[:, None]


class Forest(RandomForestClassifier):
    pass
""",
}
PARAMS = {
    "features": {
        "gulls": {"function": "user_code.count_gulls"},
        "lengths": {"class": "user_classes.Lengths"},
    },
    "models": {
        "forest": {
            "class": "user_classes.Forest",
            "input": ["gulls", "lengths"],
            "args": {"n_estimators": 2, "random_state": 0},
        }
    },
}
TRUST = [
    *("user_classes.Forest", "user_classes.Lengths", "user_code.count_gulls"),
    "sklearn.tree._tree.Tree",
]
TEXTS = generate_corpus(30, seed=1)["text"]


def write_modules(directory, old="", new=""):
    """Write `SOURCES` with `old` replaced by `new`, as a new process would find them."""
    for name, source in SOURCES.items():
        (directory / f"{name}.py").write_text(source.replace(old, new))
        sys.modules.pop(name, None)


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    directory = tmp_path_factory.mktemp("custom_code")
    write_modules(directory)
    generate_corpus(60).to_csv(directory / "train.csv", index=False)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.syspath_prepend(directory)
        options = {"to_outputs": ["saved_model"]}
        paths = {"train": directory / "train.csv", "data_dir": directory}
        run_kedro(options=options, preset="forest", **paths, **PARAMS)
    return directory


@pytest.fixture
def model_path(data_dir, tmp_path, monkeypatch):
    """The archive, with a copy of the user's modules in another directory, `tmp_path`."""
    monkeypatch.syspath_prepend(tmp_path)
    write_modules(tmp_path)
    yield get_latest_version(data_dir, "model.zip")
    for name in SOURCES:
        sys.modules.pop(name, None)


def read_suggested_entries(path, trust=()):
    with pytest.raises(UserError) as error:
        Attributor.load(path, trust)
    return re.findall(r"--trust ([^ `]+)", str(error.value))


def test_error_names_everything_that_needs_trust(model_path):
    assert read_suggested_entries(model_path) == TRUST
    assert SOURCES.keys().isdisjoint(sys.modules)
    assert read_suggested_entries(model_path, TRUST[1:3]) == [TRUST[0], TRUST[3]]


@pytest.mark.parametrize(
    ("old", "new"), [("return 0", "return 1"), ("def count", "# A comment.\ndef count")]
)
def test_unrelated_edit_is_accepted(model_path, tmp_path, old, new):
    expected = Attributor.load(model_path, TRUST).predict_proba(TEXTS)
    write_modules(tmp_path, old, new)
    assert np.array_equal(Attributor.load(model_path, TRUST).predict_proba(TEXTS), expected)


@pytest.mark.parametrize(
    ("old", "new", "expected_path"),
    [
        ('"gull"', '"lamp"', "user_code.count_gulls"),
        ("SCALE = 1", "SCALE = 0", "user_code.count_gulls"),
        ("str.len()", "str.count('a')", "user_classes.Lengths"),
        ("pass", "threshold = 1", "user_classes.Forest"),
    ],
)
def test_changed_code_is_rejected(model_path, tmp_path, old, new, expected_path):
    write_modules(tmp_path, old, new)
    with pytest.raises(UserError, match=f"The code of .*'{expected_path}'.* has changed"):
        Attributor.load(model_path, TRUST)


def test_override_accepts_one_version_in_every_interface(model_path, data_dir, tmp_path):
    original = Attributor.load(model_path, TRUST).predict_proba(TEXTS)
    write_modules(tmp_path, '"gull"', '"lamp"')
    trust = [*TRUST, *read_suggested_entries(model_path, TRUST)]
    assert not np.allclose(Attributor.load(model_path, trust).predict_proba(TEXTS), original)

    command = "predict", "--text", TEXTS[0], "--model", model_path
    assert "has changed" in invoke_cli(*command, *(f"--trust={x}" for x in TRUST)).stderr
    assert invoke_cli(*command, *(f"--trust={x}" for x in trust)).exit_code == 0
    paths = {"test": data_dir / "train.csv", "data_dir": data_dir}
    with pytest.raises(UserError, match="has changed"):
        run_kedro("predict", **paths, trust=TRUST)
    run_kedro("predict", **paths, trust=" ".join(trust))

    write_modules(tmp_path, '"gull"', '"gate"')
    with pytest.raises(UserError, match="has changed"):
        Attributor.load(model_path, trust)


def test_built_in_code_is_not_hashed(trained):
    with ZipFile(get_latest_version(trained, "model.zip")) as archive:
        assert json.loads(archive.read("model.json"))["code"] == {}
