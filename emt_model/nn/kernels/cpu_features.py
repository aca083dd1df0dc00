"""Detection of the CPU instruction sets that the fast paths require."""

import torch


def has_native_bfloat16() -> bool:
    """Return whether the CPU has AVX-512 BF16. torch's query for it is private."""
    return torch.cpu._is_avx512_bf16_supported()


def has_avx() -> bool:
    """Return whether torch dispatches to its AVX2 or AVX-512 kernels."""
    return torch.backends.cpu.get_cpu_capability().startswith("AVX")
