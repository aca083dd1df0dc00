"""In-place operations on lists of tensors in one kernel launch. torch's functions are private."""

import torch
from torch import Tensor


def copy_tensors(targets: list[Tensor], sources: list[Tensor]) -> None:
    """Copy each of `sources` into the corresponding tensor of `targets`."""
    torch._foreach_copy_(targets, sources)


def interpolate_tensors(targets: list[Tensor], sources: list[Tensor], weight: float) -> None:
    """Add `weight * (source - target)` to each tensor of `targets`."""
    torch._foreach_lerp_(targets, sources, weight)
