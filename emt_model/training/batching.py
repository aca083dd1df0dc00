"""Variable-length token sequences, and length-bucketed batches that need little padding."""

import math
from collections.abc import Sequence
from itertools import chain, zip_longest

import numpy as np
import torch
from torch import Tensor

from emt_model.data.corpus import IndexArray
from emt_model.text.vocabulary import EOS, PAD

BATCHES_PER_BUCKET = 64
"""Batches that are sorted by length together: more reduce padding, but also randomness."""


class TokenSequences:
    """Sequences of token ids, concatenated in one tensor on `device`.

    >>> TokenSequences([[7, 8], [9]]).pad_batch(np.array([1, 0]), append_eos=True).tolist()
    [[9, 2, 0], [7, 8, 2]]
    """

    def __init__(
        self, sequences: Sequence[Sequence[int]], device: torch.device | None = None
    ) -> None:
        # With PAD at offset 0 and EOS at offset 1, `pad_batch` needs only one gather.
        prefix_ids = [PAD, EOS]
        self.lengths = np.array([len(sequence) for sequence in sequences], dtype=np.int64)
        self._start_offsets = np.cumsum(self.lengths) - self.lengths + len(prefix_ids)
        token_ids = np.fromiter(chain(prefix_ids, *sequences), dtype=np.int32)
        self._token_ids = torch.from_numpy(token_ids).to(device)

    def __len__(self) -> int:
        return len(self.lengths)

    def pad_batch(self, indices: IndexArray, *, append_eos: bool = False) -> Tensor:
        """Return the sequences at `indices`, right-padded to shape (len(indices), max_length)."""
        lengths = self.lengths[indices, None]
        positions = np.arange(max(int(lengths.max()) + append_eos, 1))
        is_eos = append_eos & (positions == lengths)
        token_offsets = self._start_offsets[indices, None] + positions
        offsets = torch.from_numpy(np.where(positions < lengths, token_offsets, is_eos))
        return self._token_ids[offsets.to(self._token_ids.device, non_blocking=True)].long()


def build_bucketed_batches(
    batch_size: int, rng: np.random.Generator, *lengths: IndexArray
) -> list[IndexArray]:
    """Split the example indices into shuffled batches of examples with similar `lengths`.

    Each array in `lengths` has one entry per example. The first is the primary sort key.
    """
    shuffled_indices = rng.permutation(len(lengths[0]))
    bucket_size = BATCHES_PER_BUCKET * batch_size
    batches: list[IndexArray] = []
    for start in range(0, len(shuffled_indices), bucket_size):
        bucket = shuffled_indices[start : start + bucket_size]
        bucket = bucket[np.lexsort([sort_key[bucket] for sort_key in reversed(lengths)])]
        batches += np.array_split(bucket, math.ceil(len(bucket) / batch_size))
    return [batches[index] for index in rng.permutation(len(batches))]


def interleave_batches[BatchT](streams: Sequence[Sequence[BatchT]]) -> list[BatchT]:
    """Return the batches of all `streams` in round-robin order.

    >>> interleave_batches(["ab", "xyz"])
    ['a', 'x', 'b', 'y', 'z']
    """
    return [batch for batches in zip_longest(*streams) for batch in batches if batch is not None]


def zip_cycled_batches[BatchT](streams: Sequence[Sequence[BatchT]]) -> list[list[BatchT]]:
    """Zip `streams` to the length of the longest one, cycling through the shorter ones.

    >>> zip_cycled_batches(["ab", "xyz"])
    [['a', 'x'], ['b', 'y'], ['a', 'z']]
    """
    step_count = max(map(len, streams))
    return [[stream[step % len(stream)] for stream in streams] for step in range(step_count)]
