"""The listener's losses (Lee et al. 2018): Equation 1, and the two alternatives of appendix A."""

from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor

type ListenerLoss = Literal["equation1", "mse", "ranking"]

RANKING_MARGIN = 0.1
"""The margin of the ranking loss in the authors' code."""
DISTANCE_EPSILON = 1e-10
"""Keeps the reciprocal distance finite when a message embedding equals an image embedding."""


def compute_similarity(
    message_embedding: Tensor,
    image_embeddings: Tensor,
    loss_type: ListenerLoss,
    noise_std: float = 0.0,
) -> Tensor:
    """Return the similarity (batch, candidates) of each message to its candidate images.

    `message_embedding` is (batch, hidden) and `image_embeddings` is (batch, candidates, hidden).
    For Equation 1 the similarity is the reciprocal of their mean squared difference, after Gaussian
    noise of `noise_std` is added to the difference (appendix A).
    """
    message_embedding = message_embedding.float()[:, None]
    image_embeddings = image_embeddings.float()
    if loss_type == "ranking":
        return F.cosine_similarity(message_embedding, image_embeddings, dim=2)
    difference = message_embedding - image_embeddings
    if loss_type == "mse":
        return -difference.square().mean(2)
    if noise_std:
        difference = difference + noise_std * torch.randn_like(difference)
    return 1 / (difference.square().mean(2) + DISTANCE_EPSILON)


def compute_listener_losses(scores: Tensor, loss_type: ListenerLoss) -> Tensor:
    """Return the loss (batch,) of each round.

    `scores` (batch, candidates) comes from `compute_similarity`, with the target in column 0.
    """
    if loss_type == "ranking":
        return (RANKING_MARGIN - scores[:, :1] + scores[:, 1:]).relu().sum(1)
    if loss_type == "mse":
        return -scores[:, 0]
    return -scores.log_softmax(1)[:, 0]  # Equation 1
