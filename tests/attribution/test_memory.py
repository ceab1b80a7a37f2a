"""A job that cannot fit in memory is refused before any work starts."""

import resource
import subprocess
import sys
from functools import partial

import pandas as pd
import pytest

from author_id import Attributor
from author_id.attribution import memory
from author_id.corpus.documents import as_documents
from author_id.errors import UserError
from author_id.utils.memory_limit import MemoryLimit, iter_cgroup_limits
from tests.support import invoke_cli


def make_documents(text_count, label_count):
    texts = [f"This is the text with the number {index}." for index in range(text_count)]
    return pd.DataFrame(
        {"text": texts, "label": [f"a{i % label_count}" for i in range(text_count)]}
    )


@pytest.fixture
def two_gigabyte_limit(monkeypatch):
    monkeypatch.setattr(memory, "find_memory_limit", lambda: MemoryLimit(2 * 10**9, "the limit"))


def test_attributor_refuses_a_job_above_the_limit(two_gigabyte_limit):
    documents = make_documents(15_000, 5000)
    with pytest.raises(
        UserError, match=r"5,000 labels needs at least \d+\.\d GB.*limit is 2\.0 GB"
    ):
        Attributor().fit(documents["text"], documents["label"])


def test_train_refuses_a_test_input_above_the_limit(two_gigabyte_limit, tmp_path):
    make_documents(2000, 1000).to_csv(tmp_path / "train.csv", index=False)
    make_documents(40_000, 1)[["text"]].to_csv(tmp_path / "test.csv", index=False)
    paths = tmp_path / "train.csv", "--test", tmp_path / "test.csv", "--data-dir", tmp_path / "data"
    result = invoke_cli("train", *paths)
    assert result.exit_code == 1
    assert "2,000 texts with 1,000 labels and predicting 40,000 needs at least" in result.stderr
    assert not list((tmp_path / "data").glob("*/passages_train.parquet"))


def test_estimate_is_at_least_the_size_of_the_scores_and_at_most_twice_that(monkeypatch):
    documents = make_documents(1500, 150)
    model = Attributor("word_lm").fit(documents["text"], documents["label"]).chain_
    (scores,) = model.score_members(as_documents(documents["text"]), "documents_test").values()
    monkeypatch.setattr(memory, "_BASE_BYTES", 0)
    assert (
        scores.nbytes <= memory.estimate_training_bytes(model.plan, documents) <= 2 * scores.nbytes
    )


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces RLIMIT_AS.")
def test_address_space_limit_is_found():
    code = "from author_id.utils.memory_limit import *; print(find_memory_limit().byte_count)"
    set_limit = partial(resource.setrlimit, resource.RLIMIT_AS, (10**9,) * 2)
    assert int(subprocess.check_output([sys.executable, "-c", code], preexec_fn=set_limit)) == 10**9


@pytest.mark.parametrize(
    ("membership", "limit_files", "expected"),
    [
        ("0::/jobs/7", {"jobs/7/memory.max": "max", "jobs/memory.max": "4000"}, [4000]),
        ("4:memory:/host/7\n3:cpu:/", {"memory/memory.limit_in_bytes": "5000"}, [5000]),
        ("0::/", {}, []),
    ],
)
def test_cgroup_limits_include_ancestors(tmp_path, membership, limit_files, expected):
    files = {f"sys/fs/cgroup/{name}": content for name, content in limit_files.items()}
    for name, content in {**files, "proc/self/cgroup": membership}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    assert list(iter_cgroup_limits(tmp_path)) == expected
