"""Device selection, mixed precision, determinism and memory allocator settings."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

import torch
from torch import Tensor

from emt_model.errors import UserError
from emt_model.nn.kernels.cpu_features import has_native_bfloat16

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
"""The `mallopt` parameter numbers from glibc's malloc.h."""

TRIM_THRESHOLD_BYTES = 1 << 30
"""Free heap memory that glibc may retain, so that the next step can reuse it."""

MMAP_THRESHOLD_BYTES = 1 << 28
"""Smaller blocks come from the heap. A memory-mapped block would be unmapped when freed."""

CUBLAS_WORKSPACE_CONFIG = ":4096:8"
"""Eight buffers of 4 MiB. Deterministic cuBLAS requires a fixed workspace before its first call."""


def select_device() -> torch.device:
    """Return the CUDA device if one is available, and the CPU otherwise."""
    if not torch.cuda.is_available():
        return torch.device("cpu")
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", CUBLAS_WORKSPACE_CONFIG)
    return torch.device("cuda")


@contextmanager
def use_deterministic_kernels(device: torch.device) -> Iterator[None]:
    """Select torch's deterministic kernels inside the context, if `device` is a CUDA device.

    An operation that has none raises an error, because in torch's "warn" mode the attention's
    backward pass remains nondeterministic. A mode that the calling program has set is kept.
    """
    if device.type != "cuda" or torch.get_deterministic_debug_mode():
        yield
        return
    options: Any = torch.utils.deterministic
    fills_memory = options.fill_uninitialized_memory
    options.fill_uninitialized_memory = False  # It would add a kernel launch to every allocation.
    torch.set_deterministic_debug_mode("error")
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode("default")
        options.fill_uninitialized_memory = fills_memory


def get_autocast_dtype(device: torch.device) -> torch.dtype:
    """Return bfloat16 if `device` supports it natively, and float32 otherwise.

    Emulated bfloat16 is slower than float32. `EMT_PRECISION` overrides the detection.
    """
    if precision := os.environ.get("EMT_PRECISION"):
        if precision not in ("float32", "bfloat16"):
            raise UserError(f"EMT_PRECISION is {precision!r}; it must be float32 or bfloat16.")
        use_bfloat16 = precision == "bfloat16"
    elif device.type == "cuda":
        use_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        use_bfloat16 = has_native_bfloat16()
    return torch.bfloat16 if use_bfloat16 else torch.float32


def use_mixed_precision(device: torch.device) -> torch.autocast:
    """Return a context manager in which matrix products run in `get_autocast_dtype(device)`."""
    retain_freed_memory()
    enabled = get_autocast_dtype(device) == torch.bfloat16
    return torch.autocast(device.type, torch.bfloat16, enabled)


def use_decoding_precision(device: torch.device) -> AbstractContextManager[object]:
    """Return the context of a search: mixed precision only if `EMT_PRECISION` requests it.

    bfloat16's rounding errors vary with the batch's shape and change about one translation in
    twenty. Inside training's `use_mixed_precision` context, a search keeps that precision.
    """
    retain_freed_memory()
    return use_mixed_precision(device) if os.environ.get("EMT_PRECISION") else nullcontext()


def use_inference_mode(device: torch.device) -> AbstractContextManager[object]:
    """Return the cheapest context without gradients.

    Under autocast that is `no_grad`, because `inference_mode` casts the weights again in each call.
    """
    return torch.no_grad() if torch.is_autocast_enabled(device.type) else torch.inference_mode()


def use_rnn_precision(device: torch.device) -> AbstractContextManager[object]:
    """Return the context of a call to `nn.GRU` or `nn.LSTM`. On CUDA, it disables autocast.

    Some releases of torch run cuDNN's RNNs in float16 even under bfloat16 autocast. Without loss
    scaling, their small gradients would underflow to zero.
    """
    return torch.autocast("cuda", enabled=False) if device.type == "cuda" else nullcontext()


def cast_to_autocast_dtype(tensor: Tensor) -> Tensor:
    """Return `tensor` in the dtype of the enclosing `use_mixed_precision` context."""
    return tensor.bfloat16() if torch.is_autocast_enabled(tensor.device.type) else tensor


@cache
def retain_freed_memory() -> None:
    """Stop glibc from releasing large blocks, which would page-fault again in the next step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_TRIM_THRESHOLD, TRIM_THRESHOLD_BYTES)
        libc.mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD_BYTES)
