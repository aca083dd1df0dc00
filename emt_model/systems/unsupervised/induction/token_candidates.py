"""Translation candidates indexed by token id, and their conversion to and from sparse matrices."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from torch import Tensor

from emt_model.text.vocabulary import UNK


class TokenCandidates(NamedTuple):
    """Both tensors have the shape (source vocabulary, candidates), with the best one first."""

    token_ids: Tensor
    probabilities: Tensor

    def build_matrix(self, target_size: int) -> sp.csr_array:
        """Return the probabilities as a matrix (source vocabulary, `target_size`)."""
        source_size, candidate_count = self.token_ids.shape
        coordinates = np.arange(source_size).repeat(candidate_count), self.token_ids.numpy().ravel()
        entries = self.probabilities.numpy().ravel(), coordinates
        return sp.csr_array(entries, (source_size, target_size))

    def replace_rows(self, probabilities: sp.sparray) -> None:
        """Replace the candidates of each nonzero row of `probabilities` with its best entries."""
        entries = sp.coo_array(probabilities)
        entries.eliminate_zeros()
        order = np.lexsort((entries.col, -entries.data, entries.row))
        rows = entries.row[order]
        ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
        is_kept = ranks < self.token_ids.size(1)
        for tensor, values, padding in zip(
            self, (entries.col, entries.data), (UNK, 0), strict=True
        ):
            tensor.numpy()[rows] = padding
            tensor.numpy()[rows[is_kept], ranks[is_kept]] = values[order[is_kept]]


def compute_mutual_probabilities(
    forward: TokenCandidates, backward: TokenCandidates
) -> sp.csr_array:
    """Return the product (source tokens, target tokens) of both directions' probabilities."""
    source_size, target_size = len(forward.token_ids), len(backward.token_ids)
    return sp.csr_array(forward.build_matrix(target_size) * backward.build_matrix(source_size).T)
