"""PyTorch's runtime settings: device, precision, seed and thread count."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from author_id.utils.parallel import get_cpu_count

_torch_state_lock = threading.RLock()


def get_device(allow_mps: bool = True) -> torch.device:
    """Return a CUDA GPU, else Apple's GPU if `allow_mps` is set, else the CPU."""
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if allow_mps and torch.mps.is_available() else "cpu")


def get_compute_dtype() -> torch.dtype:
    """Return bfloat16 if the hardware supports it, else float32; emulation is far slower."""
    match get_device().type:
        case "cuda":
            has_native_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
        case "cpu":
            has_native_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16", False)
        case _:
            # PyTorch does not report whether an MPS device emulates bfloat16.
            has_native_bfloat16 = False
    return torch.bfloat16 if has_native_bfloat16 else torch.float32


def enable_autocast() -> torch.autocast:
    return torch.autocast(
        get_device().type, torch.bfloat16, enabled=get_compute_dtype() == torch.bfloat16
    )


@contextmanager
def isolate_torch_state(seed: int) -> Iterator[None]:
    """Set PyTorch's process-wide seed and thread count under a lock, and restore them on exit."""
    with _torch_state_lock, torch.random.fork_rng(range(torch.accelerator.device_count())):
        previous_thread_count = torch.get_num_threads()
        torch.set_num_threads(get_cpu_count())
        torch.manual_seed(seed)
        try:
            # Without an explicit setting, PyTorch warns at the first sparse gradient.
            with torch.sparse.check_sparse_tensor_invariants(False):
                yield
        finally:
            torch.set_num_threads(previous_thread_count)
