"""Muon (Jordan et al. 2024) for a network's hidden matrices, with AdamW for its other parameters.

Muon replaces a matrix's momentum by the nearest orthogonal matrix, so that rare directions are
learned as fast as dominant ones. `torch.optim.Muon` computes in bfloat16, which most processors
emulate slowly, and handles one matrix at a time.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

MATRIX_LR_RATIO = 2.0
"""The learning rate of the matrices, relative to that of the other parameters."""
MOMENTUM = 0.9
"""Below Muon's usual 0.95, because a training has only a few thousand steps."""
NEWTON_SCHULZ_COEFFICIENTS = (
    (8.28, -23.6, 17.3),
    (4.1, -2.95, 0.545),
    (3.95, -2.9, 0.55),
    (3.3, -2.46, 0.5),
)
"""The first four odd quintics of Amsel et al. 2025, rounded. They map every singular value from
0.002 to 1 into the range from 0.4 to 1.6, which is close enough to 1."""
NORM_MARGIN, NORM_EPSILON = 1.01, 1e-7
"""Keep the singular values below 1, above which the iteration diverges."""


class MuonAdamW(torch.optim.AdamW):
    """Updates those of `parameters` that are in `matrices` by Muon, and the others by AdamW."""

    def __init__(
        self,
        parameters: Sequence[nn.Parameter],
        lr: float,
        matrices: Sequence[Tensor],
        **adam_options: Any,
    ) -> None:
        super().__init__(parameters, lr, **adam_options)
        self.matrices_by_shape: dict[tuple[int, ...], list[Tensor]] = defaultdict(list)
        for matrix in matrices:
            self.matrices_by_shape[tuple(matrix.shape)].append(matrix)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        """Update all parameters. The matrices' gradients are cleared, so AdamW skips them."""
        group = self.param_groups[0]
        lr = MATRIX_LR_RATIO * group["lr"]
        for (row_count, column_count), matrices in self.matrices_by_shape.items():
            updates = orthogonalize(torch.stack([self._advance_momentum(m) for m in matrices]))
            step_size = lr * max(1, row_count / column_count) ** 0.5
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.mul_(1 - lr * group["weight_decay"]).sub_(update, alpha=step_size)
                matrix.grad = None
        super().step()

    def _advance_momentum(self, matrix: Tensor) -> Tensor:
        """Add the gradient of `matrix` to its momentum, and return the Nesterov momentum."""
        assert matrix.grad is not None
        state = self.state[matrix]
        if not state:  # AdamW's `load_state_dict` requires a step in the state of every parameter.
            state.update(momentum=torch.zeros_like(matrix), step=matrix.new_zeros(()))
        return matrix.grad.lerp_(state["momentum"].lerp_(matrix.grad, 1 - MOMENTUM), MOMENTUM)


def list_hidden_matrices(network: nn.Module) -> list[Tensor]:
    """Return the weights of the linear layers of `network`, which excludes all embeddings."""
    return [layer.weight for layer in network.modules() if isinstance(layer, nn.Linear)]


def orthogonalize(matrices: Tensor) -> Tensor:
    """Return `matrices` (batch, rows, columns) with singular values of about 1."""
    if matrices.size(1) > matrices.size(2):
        return orthogonalize(matrices.mT).mT
    matrices = matrices / (NORM_MARGIN * matrices.norm(dim=(1, 2), keepdim=True) + NORM_EPSILON)
    for linear, cubic, quintic in NEWTON_SCHULZ_COEFFICIENTS:
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=linear)
    return matrices
