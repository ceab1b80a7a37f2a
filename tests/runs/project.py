"""A corpus, an environment with a preset of two quick models, and a data directory."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from kedro.io.core import generate_timestamp

from author_id.runs.records.store import RunStore
from tests.support import PROJECT, create_session, run_kedro, write_corpus

BAYES = "author_id.models.multinomial_bayes.MultinomialBayes"
_UNIGRAM_SPEC = {"class": "author_id.features.word_grams.WordGrams", "args": {"longest": 1}}
_PARAMETERS = {
    "preset": "pair",
    "presets": {"pair": ["first", "second"], "trio": ["pair", "third"]},
    "cleaning": ["cut_passages", "translate"],
    "views": {name: {"input": "passages"} for name in ("content", "style")},
    "features": {
        "content_bag": {**_UNIGRAM_SPEC, "input": "content"},
        "style_bag": {**_UNIGRAM_SPEC, "input": "style"},
    },
    "models": {
        "first": {"class": BAYES, "input": "content_bag", "args": {"alpha": 1.0}},
        "second": {"class": BAYES, "input": "style_bag"},
        "third": {"class": BAYES, "input": "style_bag", "args": {"alpha": 30.0}},
    },
}
# These make the model `second` read the result of a user's function.
FUNCTION_PARAMS = {
    "features": {"letters": {"function": "custom_counts.count_letters"}},
    "models": {"second": {"class": "sklearn.naive_bayes.GaussianNB", "input": "letters"}},
}


class Project:
    def __init__(self, directory, seed=0):
        shutil.rmtree(directory, ignore_errors=True)
        self.directory = directory
        self.corpus = write_corpus(directory / "corpus", seed, n_train=90, n_test=20)
        self.env, self.data_dir = directory / "env", directory / "data"
        self.env.mkdir()
        self.write_config("parameters", _PARAMETERS)
        self.params = {name: self.corpus / f"{name}.csv" for name in ("train", "test")}

    def write_config(self, name, content):
        (self.env / f"{name}.yml").write_text(yaml.safe_dump(content))

    @property
    def store(self):
        return RunStore(self.data_dir)

    def run(self, pipeline="ensemble", options=None, **params):
        """Run `pipeline` in this process, and return the run's record."""
        params = {**self.params, "data_dir": self.data_dir, **params}
        run_kedro(pipeline, self.env, options, **params)
        return next(RunStore(params["data_dir"]).iter_records())

    def compute_fresh_submission(self, **params):
        """Return the submission of a run in an empty data directory."""
        directory = self.directory / f"clean-{time.time_ns()}"
        record = self.run(data_dir=directory, **params)
        return (directory / record.datasets["submission"].path).read_text()

    def read_submission(self, record):
        return self.get_dataset_path(record, "submission").read_text()

    def get_dataset_path(self, record, dataset):
        return self.data_dir / record.datasets[dataset].path

    def copy_run(self, record, **changes):
        """Write `record` under a later id, as a run that reused everything would."""
        self.store.write_record(copy := replace(record, id=generate_timestamp(), **changes))
        return copy

    def load_catalog(self, **params):
        with create_session(self.env, **self.params, data_dir=self.data_dir, **params) as session:
            return session.load_context().catalog

    def fork_run(self):
        """Start a run without the report in a process that has already imported the project."""
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(
            [__name__, "author_id.settings", "author_id.pipeline_registry"]
        )
        options = {"to_outputs": ["submission", "out_of_fold", "saved_model"]}
        process = context.Process(target=self.run, kwargs={"options": options})
        process.start()
        return process

    def start_run(self, *options, **params):
        """Start `kedro run` in a subprocess, without the report."""
        params = {**self.params, "data_dir": self.data_dir, **params}
        params_option = ",".join(f"{name}={value}" for name, value in params.items())
        options = "--to-outputs=submission,out_of_fold,saved_model", *options
        return start_program("kedro", "run", "--env", self.env, "--params", params_option, *options)


def start_program(program, *arguments, cwd=PROJECT, **variables):
    return subprocess.Popen(
        [Path(sys.executable).with_name(program), *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def wait_for_output(process):
    output, _ = process.communicate(timeout=600)
    assert process.returncode == 0, output
    return output


def wait_until(condition, process):
    deadline = time.monotonic() + 300
    while not condition():
        if isinstance(process, subprocess.Popen):
            assert process.poll() is None or condition(), process.communicate()[0]
        else:
            assert process.is_alive() or condition()
        assert time.monotonic() < deadline
        time.sleep(0.002)


def get_executed_nodes(record):
    return {name for name, node_record in record.steps.items() if node_record.run == record.id}


def run_without_disk_space(script):
    """Run `script` in a process in which the kernel rejects every write to a regular file."""
    pytest.importorskip("resource")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))\n"
    arguments = [sys.executable, "-B", "-c", limit + script]
    return subprocess.run(arguments, capture_output=True, text=True, check=False)
