"""The hypotheses of a beam search, stored as a tree of tokens with backpointers."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from emt_model.inference.translation import UNALIGNED
from emt_model.text.vocabulary import PAD

ROOT_NODE = 0
"""The empty hypothesis, which is its own parent."""


class Hypothesis(NamedTuple):
    token_ids: list[int]
    """The output without EOS."""
    score: float
    """The value that the search maximized, as defined in `SearchParameters`."""
    log_probs: list[float]
    """The log-probability of each token, including any penalty that the system applied."""
    alignment: list[int] | None = None
    """For each token, its source position or `UNALIGNED`. None if the decoder has no attention."""


class SearchTree:
    """An append-only table of nodes. A node is a token and the id of the node before it."""

    def __init__(self, device: torch.device) -> None:
        self._parent_nodes = [torch.tensor([ROOT_NODE], device=device)]
        self._token_ids = [torch.tensor([PAD], device=device)]
        self._log_probs = [torch.zeros(1, device=device)]
        self._source_positions = [torch.tensor([UNALIGNED], device=device)]
        self._node_count = 1

    def add_nodes(
        self,
        parent_nodes: Tensor,
        token_ids: Tensor,
        log_probs: Tensor,
        source_positions: Tensor | None,
    ) -> Tensor:
        """Append the nodes of one step, and return their ids. All tensors have the same shape."""
        self._parent_nodes.append(parent_nodes.flatten())
        self._token_ids.append(token_ids.flatten())
        self._log_probs.append(log_probs.flatten())
        if source_positions is not None:
            self._source_positions.append(source_positions.flatten())
        first_node, self._node_count = self._node_count, self._node_count + token_ids.numel()
        return torch.arange(first_node, self._node_count, device=token_ids.device).view_as(
            token_ids
        )

    def trace_hypotheses(self, last_nodes: Tensor, scores: Tensor) -> list[Hypothesis]:
        """Return the hypothesis that ends at each of `last_nodes`. Both tensors are flat."""
        parent_nodes, nodes = torch.cat(self._parent_nodes), [last_nodes]
        for _ in range(len(self._parent_nodes) - 2):
            nodes.append(parent_nodes[nodes[-1]])
        paths = torch.stack(nodes[::-1], 1)  # A short path is left-padded with ROOT_NODE.
        starts = (paths == ROOT_NODE).sum(1).tolist()

        def gather_paths(column: list[Tensor]) -> list[Any]:
            rows = torch.cat(column)[paths].tolist()
            return [row[start:] for row, start in zip(rows, starts, strict=True)]

        columns = [gather_paths(self._token_ids), scores.tolist(), gather_paths(self._log_probs)]
        if len(self._source_positions) > 1:
            columns.append(gather_paths(self._source_positions))
        return [Hypothesis(*values) for values in zip(*columns, strict=True)]
