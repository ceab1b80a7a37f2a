"""The choice of device and precision, with mocked hardware queries."""

import pytest

pytest.importorskip("torch")

import torch

from author_id.models.neural.networks import EmbeddingBag
from author_id.models.neural.runtime import enable_autocast, get_compute_dtype, get_device


def mock_hardware(monkeypatch, has_cuda, has_mps, capabilities):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_cuda)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: True)
    monkeypatch.setattr(torch.mps, "is_available", lambda: has_mps)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)


@pytest.mark.parametrize(
    ("has_cuda", "has_mps", "capabilities", "device_type", "dtype"),
    [
        (True, False, {"avx512_bf16": False}, "cuda", torch.bfloat16),
        (False, True, {"bf16": True}, "mps", torch.float32),
        (False, False, {"avx512_bf16": True}, "cpu", torch.bfloat16),
        (False, False, {"avx512_bf16": False}, "cpu", torch.float32),
        (False, False, {"neon": True}, "cpu", torch.float32),
    ],
)
def test_device_and_dtype_follow_hardware(
    has_cuda, has_mps, capabilities, device_type, dtype, monkeypatch
):
    mock_hardware(monkeypatch, has_cuda, has_mps, capabilities)
    assert (get_device().type, get_compute_dtype()) == (device_type, dtype)


def test_autocast_is_disabled_on_mps(monkeypatch):
    mock_hardware(monkeypatch, False, True, {})
    with enable_autocast():
        assert not torch.is_autocast_enabled("mps")


def test_network_with_sparse_gradients_avoids_mps(monkeypatch):
    mock_hardware(monkeypatch, False, True, {})
    assert EmbeddingBag()._device.type == "cpu"
