"""The effects of PyTorch's runtime settings, on the hardware that runs the tests."""

import os
import subprocess
import sys

import pytest

pytest.importorskip("torch")

import torch

from author_id.models.neural.runtime import (
    enable_autocast,
    get_compute_dtype,
    get_device,
    isolate_torch_state,
)

# Prints the policy at the first import of PyTorch, which is when OpenMP reads it.
WAIT_POLICY_SCRIPT = """
import os, sys

def exit_at_torch_import(event, arguments):
    if event == "import" and arguments[0] == "torch":
        print(os.environ.get("OMP_WAIT_POLICY"), flush=True)
        os._exit(0)

sys.addaudithook(exit_at_torch_import)
__import__(sys.argv[1])
"""


@pytest.mark.parametrize(
    ("module", "policy", "expected"),
    [
        ("neural.networks", None, "PASSIVE"),
        ("pretrained.checkpoints", None, "PASSIVE"),
        ("neural.networks", "ACTIVE", "ACTIVE"),
    ],
)
def test_idle_threads_sleep_unless_the_user_sets_a_policy(module, policy, expected):
    environment = {**os.environ, "OMP_WAIT_POLICY": policy}
    if policy is None:
        del environment["OMP_WAIT_POLICY"]
    command = [sys.executable, "-c", WAIT_POLICY_SCRIPT, f"author_id.models.{module}"]
    assert subprocess.check_output(command, env=environment, text=True).strip() == expected


@pytest.mark.parametrize("has_bfloat16", [False, True])
def test_cpu_computes_in_bfloat16_only_with_native_instructions(has_bfloat16, monkeypatch):
    if get_device().type != "cpu":
        pytest.skip("needs a machine without a GPU")
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has_bfloat16})
    with enable_autocast():
        product = torch.ones(2, 2) @ torch.ones(2, 2)
    assert product.dtype == get_compute_dtype()
    assert product.dtype == (torch.bfloat16 if has_bfloat16 else torch.float32)


def test_mps_computes_in_float32_and_is_not_used_for_sparse_gradients(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.mps, "is_available", lambda: True)
    assert (get_device().type, get_compute_dtype()) == ("mps", torch.float32)
    assert get_device(allow_mps=False).type == "cpu"


def test_thread_limit_applies_and_is_restored(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    thread_count = torch.get_num_threads()
    with isolate_torch_state(seed=0):
        assert torch.get_num_threads() == 1
    assert torch.get_num_threads() == thread_count
