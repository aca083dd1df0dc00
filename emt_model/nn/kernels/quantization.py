"""Matrix products in 8-bit integers, which are about twice as fast on x86 processors."""

import os
from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from emt_model.nn.kernels.cpu_features import has_avx

type LinearFunction = Callable[[Tensor], Tensor]

MIN_INPUT_DIM = 512
"""In a narrower layer, the product takes too little of the time to justify a rounding error."""

MAX_WEIGHT_LEVEL = 63
"""Weights use 7 bits, because AVX2 accumulates pairs of products in 16 bits."""

MIN_WEIGHT_RANGE = 1e-12
"""Prevents a division by zero when a row of weights is all zeros."""

MAX_INPUT_LEVEL, INPUT_ZERO_POINT = 127, 128
"""These map inputs in [-1, 1] to the unsigned bytes from 1 to 255."""


def build_quantized_linear(weight: Tensor, bias: Tensor) -> LinearFunction:
    """Return an inference-only linear layer for inputs (rows, input_dim) in [-1, 1].

    A GRU's hidden states are in that range. The input scale is constant, so a row's output does not
    depend on the other rows. The layer is not quantized if the device is unsupported, if input_dim
    is below `MIN_INPUT_DIM`, or if `EMT_PRECISION` is set.
    """
    is_supported = weight.is_cpu and has_avx()
    if not is_supported or weight.size(1) < MIN_INPUT_DIM or os.environ.get("EMT_PRECISION"):
        return partial(F.linear, weight=weight, bias=bias)
    weight_scales = weight.abs().amax(1).clamp(min=MIN_WEIGHT_RANGE) / MAX_WEIGHT_LEVEL
    quantized_weight = (weight / weight_scales[:, None]).round().char()
    packed_weight = torch.ops.onednn.qlinear_prepack(quantized_weight, None)
    weight_zero_points = torch.zeros_like(weight_scales, dtype=torch.long)

    def apply_linear(inputs: Tensor) -> Tensor:
        # The cast truncates, so adding 0.5 rounds to the nearest level.
        quantized_inputs = (inputs.float() * MAX_INPUT_LEVEL + (INPUT_ZERO_POINT + 0.5)).byte()
        return torch.ops.onednn.qlinear_pointwise(
            *(quantized_inputs, 1 / MAX_INPUT_LEVEL, INPUT_ZERO_POINT),
            *(packed_weight, weight_scales, weight_zero_points, bias),
            *(1.0, 0, torch.float32),  # output scale, zero point and dtype
            *("none", [], ""),  # no fused activation
        )

    return apply_linear
