"""`F.cross_entropy` without its float32 copies of the (tokens, vocabulary) matrix."""

from typing import Any, cast

import torch
import torch.nn.functional as F
from torch import Tensor

from emt_model.text.vocabulary import PAD

MIN_PROBABILITY = 1e-30
"""Keeps the loss finite when the probability of a target token underflows to zero."""


def sum_cross_entropy(logits: Tensor, targets: Tensor, label_smoothing: float = 0.0) -> Tensor:
    """Return the cross-entropy of `logits` (batch, length, vocabulary), summed over the `targets`
    (batch, length) that are not `PAD`."""
    loss = _CrossEntropy.apply(logits.flatten(0, -2), targets.flatten(), label_smoothing)
    return cast(Tensor, loss)


class _CrossEntropy(torch.autograd.Function):
    """Stores the softmax in the dtype of the logits, and overwrites it with the gradient."""

    @staticmethod
    def forward(ctx: Any, logits: Tensor, targets: Tensor, label_smoothing: float) -> Tensor:
        token_mask, targets = (targets != PAD)[:, None], targets[:, None]
        probabilities = F.softmax(logits, 1, dtype=logits.dtype)
        target_probabilities = probabilities.gather(1, targets).float()
        losses = -target_probabilities.clamp(min=MIN_PROBABILITY).log()
        if label_smoothing:
            # `Tensor.mean` would copy the logits to float32.
            mean_logits = logits.sum(1, keepdim=True) / logits.size(1)
            losses += label_smoothing * (logits.gather(1, targets) - mean_logits).float()
        ctx.save_for_backward(probabilities, target_probabilities, targets, token_mask)
        ctx.label_smoothing = label_smoothing
        return (losses * token_mask).sum()

    @staticmethod
    def backward(ctx: Any, grad_loss: Tensor) -> tuple[Tensor, None, None]:
        grad_logits, target_probabilities, targets, token_mask = ctx.saved_tensors
        row_indices = torch.arange(len(targets), device=targets.device)[:, None]
        grad_target_logits = target_probabilities - 1 + ctx.label_smoothing
        grad_logits[row_indices, targets] = grad_target_logits.to(grad_logits.dtype)
        if ctx.label_smoothing:
            grad_logits -= ctx.label_smoothing / grad_logits.size(1)
        return grad_logits.mul_((grad_loss * token_mask).to(grad_logits.dtype)), None, None
