import importlib
import io
import json
import pickle
import pkgutil
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from xgboost import XGBClassifier

import author_id
from author_id import Attributor
from author_id.component import Component
from author_id.errors import UserError
from author_id.persistence.allowlist import validate_trusted
from author_id.persistence.archive import FORMAT_VERSION
from author_id.persistence.registry import BUILT_IN_COMPONENTS
from author_id.persistence.serialization import StateReader, StateWriter
from tests.support import generate_corpus, get_latest_version

TRAIN, TEXTS = generate_corpus(90), generate_corpus(6, seed=1)["text"]


def fit_with_classifier(class_path, **arguments):
    spec = {"class": class_path, "input": "style_words", "args": arguments}
    model = Attributor("custom", env="base", params={"models.custom": spec})
    return model.fit(TRAIN["text"], TRAIN["author"])


def rewrite_model_json(source, target, transform):
    with ZipFile(source) as old, ZipFile(target, "w") as new:
        for name in old.namelist():
            data = old.read(name)
            new.writestr(name, transform(data.decode()) if name == "model.json" else data)
    return target


def test_built_in_members_are_stored_as_json_and_arrays_under_stable_names(trained):
    with ZipFile(get_latest_version(trained, "model.zip")) as archive:
        contents = json.loads(archive.read("model.json"))
        assert {Path(name).suffix for name in archive.namelist()} == {".json", ".npy"}
    assert (contents["format"], contents["labels"]) == (FORMAT_VERSION, ["coast", "field", "town"])
    assert "author_id." not in json.dumps([contents["fitted"], contents["ensemble"]])


def test_every_built_in_component_has_a_stable_name():
    for extra in ("torch", "transformers"):
        pytest.importorskip(extra)
    classes = {}
    for package in (
        "text",
        "corpus",
        "features",
        "models",
        "graph",
        "attribution",
        "verification",
        "exploration",
    ):
        directory = Path(author_id.__file__).with_name(package)
        for module in pkgutil.walk_packages([str(directory)], f"author_id.{package}."):
            for member in vars(importlib.import_module(module.name)).values():
                if isinstance(member, type) and issubclass(member, Component):
                    classes[f"{member.__module__}.{member.__name__}"] = member
    leaves = {path for path, member in classes.items() if not member.__subclasses__()}
    assert leaves <= set(BUILT_IN_COMPONENTS.values()) <= set(classes)


@pytest.mark.parametrize(
    ("class_path", "arguments"),
    [
        ("sklearn.calibration.CalibratedClassifierCV", {"cv": 2}),
        ("sklearn.svm.SVC", {}),
        ("xgboost.XGBClassifier", {"n_estimators": 3, "n_jobs": 1}),
    ],
)
def test_allowlisted_classifier_round_trips(class_path, arguments, tmp_path):
    model = fit_with_classifier(class_path, **arguments)
    model.save(tmp_path / "model.zip")
    loaded = Attributor.load(tmp_path / "model.zip")
    np.testing.assert_array_equal(loaded.predict_proba(TEXTS), model.predict_proba(TEXTS))


@pytest.mark.parametrize(
    ("class_path", "arguments", "stored_type"),
    [
        ("ensemble.RandomForestClassifier", {"n_estimators": 3}, "tree._tree.Tree"),
        (
            "ensemble.HistGradientBoostingClassifier",
            {"max_iter": 2},
            "ensemble._hist_gradient_boosting.predictor.TreePredictor",
        ),
        ("neighbors.KNeighborsClassifier", {"algorithm": "kd_tree"}, "neighbors._kd_tree.KDTree"),
    ],
)
def test_type_with_unchecked_indices_requires_trust(class_path, arguments, stored_type, tmp_path):
    spec = {"class": f"sklearn.{class_path}", "input": "svd", "args": arguments}
    params = {"models.custom": spec, "features.svd.args.components": 4}
    model = Attributor("custom", params=params).fit(TRAIN["text"], TRAIN["author"])
    model.save(tmp_path / "model.zip")
    with pytest.raises(UserError, match=f"bounds checks.*--trust sklearn.{stored_type}"):
        Attributor.load(tmp_path / "model.zip")
    loaded = Attributor.load(tmp_path / "model.zip", trust=[f"sklearn.{stored_type}"])
    np.testing.assert_array_equal(loaded.predict_proba(TEXTS), model.predict_proba(TEXTS))


def test_reexported_type_with_unchecked_indices_requires_trust():
    with pytest.raises(UserError, match="bounds checks"):
        validate_trusted(["sklearn.tree._classes.Tree"], trust=[])


@pytest.mark.parametrize(
    "arguments",
    [{"missing": 0}, {"objective": "multi:softmax"}],
)
def test_xgboost_prediction_parameters_survive_saving(arguments):
    rng = np.random.default_rng(0)
    y = np.arange(90) % 3
    X = (y[:, None] - 1) * rng.uniform(1, 2, (90, 2))
    model = XGBClassifier(n_estimators=3, n_jobs=1, **arguments).fit(X, y)
    with ZipFile(io.BytesIO(), "w") as archive:
        encoded = json.dumps(StateWriter(archive).encode(model))
        loaded = StateReader(archive, (), FORMAT_VERSION).decode(json.loads(encoded))
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))


def test_load_does_not_import_untrusted_module(trained, tmp_path, monkeypatch):
    (tmp_path / "untrusted.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    changed = rewrite_model_json(
        get_latest_version(trained, "model.zip"),
        tmp_path / "model.zip",
        lambda text: text.replace('"name": "stacker"', '"name": "untrusted.Stacker"'),
    )
    with pytest.raises(UserError, match="not on the allowlist"):
        Attributor.load(changed)


@pytest.mark.parametrize("damage", ["truncated", "flipped", "pickle", "empty", "other zip"])
def test_load_rejects_damaged_or_unrelated_file(trained, tmp_path, damage):
    original, path = get_latest_version(trained, "model.zip").read_bytes(), tmp_path / "model.zip"
    middle = len(original) // 2
    flipped = bytes(byte ^ 1 for byte in original[middle : middle + 300])
    damaged = {
        "truncated": original[:middle],
        "flipped": original[:middle] + flipped + original[middle + 300 :],
        "pickle": pickle.dumps([1]),
    }
    path.write_bytes(damaged.get(damage, b""))
    if damage == "other zip":
        with ZipFile(path, "w") as archive:
            archive.writestr("model.json", "[]")
    with pytest.raises(UserError, match="not a valid author-id model"):
        Attributor.load(path)


def test_load_rejects_newer_format(trained, tmp_path):
    archive_path = rewrite_model_json(
        get_latest_version(trained, "model.zip"),
        tmp_path / "model.zip",
        lambda text: text.replace(f'"format": {FORMAT_VERSION}', '"format": 99'),
    )
    with pytest.raises(UserError, match="format 99"):
        Attributor.load(archive_path)
