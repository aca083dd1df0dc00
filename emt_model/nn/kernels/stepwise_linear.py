"""A linear layer for recurrent loops, whose weight gradient is a single matrix product."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from emt_model.nn.device import cast_to_autocast_dtype


def build_stepwise_linear(weight: Tensor, step_biases: Tensor) -> Callable[[Tensor], Tensor]:
    """Return a linear layer to call once for each of `step_biases` (steps, batch, output_dim).

    The gradient of `weight` is one product after the loop. Autograd would compute one per step.
    """
    saved_inputs: list[Tensor] = []
    if is_grad_enabled := torch.is_grad_enabled():
        weight = cast_to_autocast_dtype(weight)
        step_biases = _DeferredWeightGradient.apply(step_biases, weight, saved_inputs)
        weight = weight.detach()
    bias_iterator = iter(step_biases.unbind())

    def apply_linear(inputs: Tensor) -> Tensor:
        if is_grad_enabled:
            saved_inputs.append(inputs.detach())
        return F.linear(inputs, weight) + next(bias_iterator)

    return apply_linear


class _DeferredWeightGradient(torch.autograd.Function):
    """The identity on `step_biases`. Their gradient equals that of the layer's outputs, so the
    backward pass derives the gradient of `weight` from it and from `saved_inputs`."""

    @staticmethod
    def forward(
        ctx: Any, step_biases: Tensor, weight: Tensor, saved_inputs: list[Tensor]
    ) -> Tensor:
        ctx.saved_inputs = saved_inputs
        return step_biases.view_as(step_biases)

    @staticmethod
    def backward(ctx: Any, grad_outputs: Tensor) -> tuple[Tensor, Tensor, None]:
        return grad_outputs, grad_outputs.flatten(0, 1).T @ torch.cat(ctx.saved_inputs), None
