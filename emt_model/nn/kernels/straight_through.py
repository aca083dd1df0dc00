"""The straight-through Gumbel-softmax estimator (Jang et al. 2017), without a one-hot matrix."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


def embed_straight_through(
    token_ids: Tensor, noisy_logits: Tensor, embedding_weight: Tensor, temperature: float
) -> Tensor:
    """Return the embeddings (batch, length, embedding_dim) of `token_ids` (batch, length).

    `token_ids` is the argmax of `noisy_logits` (batch, length, vocabulary). The value and the
    gradients equal those of:

        soft = softmax(noisy_logits / temperature)
        (one_hot(token_ids) + soft - soft.detach()) @ embedding_weight
    """
    return F.embedding(token_ids, embedding_weight) + _SoftmaxRelaxation.apply(
        noisy_logits, embedding_weight.detach(), temperature
    )


class _SoftmaxRelaxation(torch.autograd.Function):
    """Zeros with the gradient of `softmax(noisy_logits / temperature) @ embedding_weight`."""

    @staticmethod
    def forward(
        ctx: Any, noisy_logits: Tensor, embedding_weight: Tensor, temperature: float
    ) -> Tensor:
        ctx.save_for_backward(noisy_logits, embedding_weight)
        ctx.temperature = temperature
        return embedding_weight.new_zeros(*noisy_logits.shape[:-1], embedding_weight.size(1))

    @staticmethod
    def backward(ctx: Any, grad_output: Tensor) -> tuple[Tensor, None, None]:
        noisy_logits, embedding_weight = ctx.saved_tensors
        scaled_logits = noisy_logits if ctx.temperature == 1 else noisy_logits / ctx.temperature
        probabilities = scaled_logits.softmax(-1)
        dtype = probabilities.dtype
        grad_output = (grad_output / ctx.temperature).to(dtype).contiguous()
        grad_probabilities = grad_output @ embedding_weight.to(dtype).T
        grad_logits = torch._softmax_backward_data(grad_probabilities, probabilities, -1, dtype)
        return grad_logits, None, None
