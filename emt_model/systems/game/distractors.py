"""Inputs of the game: a caption, its target image, and sampled distractor images."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from emt_model.data.corpus import Direction, IndexArray


class GameBatch(NamedTuple):
    """A batch of rounds in which the source language of `direction` is the speaker."""

    direction: Direction
    candidate_indices: IndexArray
    """Rows of the feature matrix, (batch, candidates). Column 0 is the target image."""
    caption_ids: Tensor
    """Token ids (batch, length) of the target images' captions."""


def sample_candidates(
    target_indices: IndexArray,
    candidate_count: int,
    rng: np.random.Generator,
    labels: IndexArray | None = None,
) -> IndexArray:
    """Return (targets, `candidate_count`) image indices: each target, then its distractors.

    A distractor is an entry of `target_indices` whose label differs from the target's. Without
    `labels`, each distinct image has its own label.

    >>> rng = np.random.default_rng(0)
    >>> sample_candidates(np.array([5, 6, 7]), 3, rng, labels=np.array([0, 0, 1]))[:2].tolist()
    [[5, 7, 7], [6, 7, 7]]
    """
    labels = target_indices if labels is None else labels
    _, group_ids, group_sizes = np.unique(labels, return_inverse=True, return_counts=True)
    group_count = len(group_sizes)
    offsets = rng.integers(1, max(group_count, 2), (len(target_indices), candidate_count - 1))
    distractor_groups = (group_ids[:, None] + offsets) % group_count
    group_starts = np.cumsum(group_sizes) - group_sizes
    positions = group_starts[distractor_groups] + rng.integers(group_sizes[distractor_groups])
    grouped_indices = target_indices[np.argsort(group_ids, kind="stable")]
    return np.column_stack([target_indices, grouped_indices[positions]])
