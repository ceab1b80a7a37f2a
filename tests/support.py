"""Synthetic corpora, and helpers that run the project through its user interfaces."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from kedro.framework.project import settings
from kedro.framework.startup import bootstrap_project

from author_id.cli import main

PROJECT = Path(__file__).parents[1]

_SHARED_WORDS = [
    "the",
    "and",
    "that",
    "with",
    "was",
    "not",
    "it",
    "his",
    "from",
    "which",
    "but",
    "of",
]
_AUTHOR_WORDS = {
    "coast": ["sea", "gull", "tide", "harbour", "salt", "rope", "upon", ";"],
    "field": ["barley", "hedge", "plough", "lark", "gate", "furrow", "whilst", ","],
    "town": ["lamp", "street", "clerk", "window", "carriage", "ledger", "indeed", "!"],
}


def generate_corpus(n_texts, seed=0, words=14, author_word_fraction=0.2):
    """Return a table of `id`, `text` and `author`. Each author favours certain words."""
    random = np.random.default_rng(seed)
    all_author_words = [word for author_words in _AUTHOR_WORDS.values() for word in author_words]
    rows = []
    for index in range(n_texts):
        author = list(_AUTHOR_WORDS)[index % len(_AUTHOR_WORDS)]
        pool_indices = random.choice(
            3, words, p=[author_word_fraction, 0.25, 0.75 - author_word_fraction]
        )
        pools = [
            (_AUTHOR_WORDS[author], all_author_words, _SHARED_WORDS)[pool_index]
            for pool_index in pool_indices
        ]
        text = " ".join(pool[random.integers(len(pool))] for pool in pools)
        rows.append((f"t{seed}-{index}", text.capitalize() + ".", author))
    return pd.DataFrame(rows, columns=["id", "text", "author"])


def write_corpus(directory, seed=0, n_train=240, n_test=60):
    directory.mkdir(parents=True, exist_ok=True)
    test = generate_corpus(n_test, seed + 1000)
    generate_corpus(n_train, seed).to_csv(directory / "train.csv", index=False)
    test[["id", "text"]].to_csv(directory / "test.csv", index=False)
    test[["id", "author"]].to_csv(directory / "answers.csv", index=False)
    return directory


def create_session(env="base", **params):
    bootstrap_project(PROJECT)
    runtime_params = {name: str(x) if isinstance(x, Path) else x for name, x in params.items()}
    return settings.SESSION_CLASS.create(PROJECT, env=str(env), runtime_params=runtime_params)


def run_kedro(pipeline="ensemble", env="base", options=None, **params):
    """Run a real session in this process. `options` go to `session.run`."""
    with create_session(env, **params) as session:
        return session.run(pipeline_names=[pipeline], **(options or {}))


def invoke_cli(*arguments, **options):
    """Invoke `author-id` in this process. An error that would show a traceback is raised."""
    return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False, **options)


def run_program(name, *arguments, cwd=PROJECT, **options):
    """Run `kedro` or `author-id` in a separate process."""
    command = [Path(sys.executable).with_name(name), *map(str, arguments)]
    options.setdefault("env", {**os.environ, "KEDRO_ENV": "base"})
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False, **options)


def get_latest_version(data_dir, name):
    """Return the latest version of a dataset's file, such as `submission.csv`."""
    return max(Path(data_dir).glob(f"*/{name}/*/{name}"))


@contextmanager
def serve_bucket(name):
    """Yield an S3 file system on a loopback server that has the bucket `name`."""
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    s3fs = pytest.importorskip("s3fs")
    server.start()
    variables = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_DEFAULT_REGION": "us-east-1",
    }
    with pytest.MonkeyPatch.context() as monkeypatch:
        for variable in [each for each in os.environ if each.startswith(("AWS_", "FSSPEC_"))]:
            monkeypatch.delenv(variable)
        for variable, value in variables.items():
            monkeypatch.setenv(variable, value)
        s3fs.S3FileSystem.clear_instance_cache()
        filesystem = s3fs.S3FileSystem(use_listings_cache=False)
        filesystem.mkdir(name)
        yield filesystem
        # All servers of one process share their buckets.
        filesystem.rm(name, recursive=True)
        s3fs.S3FileSystem.clear_instance_cache()
    server.stop()
