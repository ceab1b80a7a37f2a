"""Kedro's `%load_node` must generate code that runs, for every node."""

import pytest
from kedro import ipython
from kedro.framework.project import pipelines

from tests.support import create_session, run_kedro
from tests.verification.corpora import generate_reference, generate_text, write_texts

pytestmark = pytest.mark.filterwarnings("ignore:This is an experimental feature")


def run_loaded_nodes(pipeline_name, **params):
    """Execute the cells of each node in a namespace that holds only `catalog`."""
    failures = {}
    with create_session(**params) as session:
        catalog = session.load_context().catalog
        nodes = pipelines[pipeline_name].nodes
        for node in nodes:
            *cells, call = ipython._load_node(node.name, pipelines)
            try:
                exec("\n".join([*cells, f"result = {call}"]), scope := {"catalog": catalog})
                assert scope["result"] is not None
            except Exception as error:
                failures[node.name] = repr(error)
    assert nodes
    assert not failures, "\n".join(map(str, failures.items()))


def test_ensemble_nodes(corpus, trained):
    paths = {name: corpus / f"{name}.csv" for name in ("train", "test", "answers")}
    for name in "ensemble", "phrases":
        run_loaded_nodes(name, **paths, data_dir=trained)


def test_grid_second_level_and_predict_nodes(corpus, tmp_path):
    model = {"class": "sklearn.naive_bayes.GaussianNB", "input": "word_bayes"}
    params = {
        "models": {"tuned": {**model, "grid": {"var_smoothing": [0.01, 0.1]}}},
        "preset": "tuned",
        "train": corpus / "train.csv",
        "data_dir": tmp_path,
    }
    run_kedro(**params)
    run_loaded_nodes("ensemble", **params)
    params |= {name: corpus / f"{name}.csv" for name in ("test", "answers")}
    run_kedro("predict", **params)
    run_loaded_nodes("predict", **params)


def test_explore_nodes(corpus, tmp_path):
    params = {"train": corpus / "test.csv", "data_dir": tmp_path}
    run_kedro("explore", **params)
    run_loaded_nodes("explore", **params)


def test_verify_nodes(tmp_path):
    generate_reference(words=300).to_csv(tmp_path / "reference.csv", index=False)
    write_texts(tmp_path, {f"{work}.txt": generate_text(100, work) for work in (0, 1)})
    paths = {"reference": "reference.csv", "known": "0.txt", "questioned": "1.txt", "data_dir": "d"}
    params = {name: tmp_path / path for name, path in paths.items()}
    run_kedro("verify", **params)
    run_loaded_nodes("verify", **params)
