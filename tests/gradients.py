"""Compute each system's gradients without noise. Under torchrun, each worker saves its own."""

import math
import sys
from unittest.mock import patch

import numpy as np
import torch
import toy
from safetensors.torch import save_file

from emt_model.nn.distributed import get_rank, init_process_group
from emt_model.training.trainer import Trainer


@patch("emt_model.systems.game.referential_game.sample_gumbel_noise", torch.zeros_like)
def compute_gradients():
    """Return the flattened gradient of each system's first two steps, keyed by a description."""
    gradients = {}
    # Two workers split 37 rows unevenly, and replicate a batch of 1 row.
    cases = [*((name, 37) for name in toy.GRADIENT_TRAINED_SYSTEMS), ("aligned_nmt", 1)]
    for system_name, batch_size in cases:
        system, corpus = toy.build_untrained_system(system_name, batch_size=batch_size)
        phase = next(system.eval().build_training_phases(corpus))
        phase.max_grad_norm = math.inf
        trainer = Trainer(system, phase)
        with torch.no_grad():
            batches = phase.build_batches(0, np.random.default_rng(0))
        for step, batch in enumerate(batches[:2]):
            trainer.run_step(batch, lr_factor=0, steps_per_epoch=1)
            gradients[f"{system_name}, {batch_size} rows, step {step}"] = torch.cat(
                [weight.grad.flatten() for weight in phase.parameters if weight.grad is not None]
            )
    return gradients


if __name__ == "__main__":
    with init_process_group():
        save_file(compute_gradients(), f"{sys.argv[1]}/{get_rank()}")
