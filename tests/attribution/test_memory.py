import os
import resource
import sys
from functools import partial

import pandas as pd
import pytest

from author_id import Attributor
from author_id.attribution import memory
from author_id.configuration import Configuration
from author_id.errors import UserError
from author_id.utils.conf_source import find_packaged_conf
from author_id.utils.memory_limit import MemoryLimit, iter_cgroup_limits
from tests.support import run_program


def make_documents(text_count, label_count):
    texts = [f"This is the text with the number {index}." for index in range(text_count)]
    return pd.DataFrame(
        {"text": texts, "label": [f"a{i % label_count}" for i in range(text_count)]}
    )


@pytest.fixture(scope="module")
def plan():
    return Configuration(find_packaged_conf(), "base", {}).plan


def test_estimate_counts_the_channels_of_models_that_are_not_skipped(plan):
    small, large = (
        memory.estimate_training_bytes(plan, make_documents(count, 1000))
        for count in (10_000, 20_000)
    )
    # The two language models and naive Bayes have 15 channels, and the outputs count as two.
    assert large - small == 10_000 * 1000 * (15 + 2) * 4


def test_estimate_includes_a_larger_test_input(plan):
    train, test = make_documents(2000, 1000), make_documents(100_000, 1)[["text"]]
    assert memory.estimate_training_bytes(plan, train) < 1e9
    assert memory.estimate_training_bytes(plan, train, test) > 6e9


def test_attributor_refuses_a_job_above_the_limit(monkeypatch):
    monkeypatch.setattr(memory, "find_memory_limit", lambda: MemoryLimit(2 * 10**9, "the limit"))
    documents = make_documents(15_000, 5000)
    with pytest.raises(UserError, match=r"5,000 labels needs at least 5\.\d GB.*limit is 2\.0 GB"):
        Attributor().fit(documents["text"], documents["label"])


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces RLIMIT_AS.")
def test_train_refuses_a_job_above_the_address_space_limit(tmp_path):
    make_documents(30_000, 5000).to_csv(tmp_path / "train.csv", index=False)
    result = run_program(
        *("author-id", "train", tmp_path / "train.csv", "--data-dir", tmp_path / "data"),
        env={**os.environ, "OMP_NUM_THREADS": "1"},
        preexec_fn=partial(resource.setrlimit, resource.RLIMIT_AS, (6 * 10**9,) * 2),
    )
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert "30,000 texts with 5,000 labels needs at least" in line
    assert "use fewer labels or texts" in line
    assert not list((tmp_path / "data").glob("*/passages_train.parquet"))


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
