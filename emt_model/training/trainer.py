"""The training loop, shared by all systems."""

import math
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from emt_model.errors import UserError, format_suggestion
from emt_model.nn.device import use_mixed_precision
from emt_model.nn.distributed import compute_global_mean, get_rank, wrap_distributed_loss
from emt_model.nn.kernels.foreach import copy_tensors
from emt_model.training.checkpoint import load_checkpoint, save_checkpoint
from emt_model.training.phase import MetricHistory, TrainingPhase

MIN_STEPS_PER_EPOCH = 20
"""A tiny data set is repeated up to this, so that early stopping does not end after few updates."""
FINITE_CHECK_INTERVAL = 50
"""Steps between checks for NaN: a check synchronizes the host with the device."""
SEED_UPPER_BOUND = 2**62
"""A seed plus a worker's rank must fit in a signed 64-bit integer."""
PROGRESS_INTERVAL_SECONDS = 2
"""Every update of the progress bar adds to a redirected log, so updates are infrequent."""
PROGRESS_METRIC_COUNT = 4
"""Only the first validation metrics fit beside the progress bar."""
PROGRESS_BAR_FORMAT = (
    "{desc}: epoch {n:.1f} of at most {total} [{elapsed}, at most {remaining} left{postfix}]"
)


class Trainer:
    """The optimizer and the weight average of one `phase`. Freezes all other parameters."""

    def __init__(self, model: nn.Module, phase: TrainingPhase[Any]) -> None:
        self.model, self.phase = model.requires_grad_(False), phase
        for parameter in phase.parameters:
            parameter.requires_grad_(True)
        self.weights = [parameter.data for parameter in phase.parameters]
        self.optimizer = phase.build_optimizer(phase.parameters, phase.settings.lr, fused=True)
        self.averager = phase.build_averager(self.weights)
        self.compute_loss = wrap_distributed_loss(phase.compute_loss, phase.parameters)

    def run_step(self, batch: Any, lr_factor: float, steps_per_epoch: int) -> dict[str, Tensor]:
        """Update the weights on `batch` at `lr_factor * settings.lr`, and return its metrics."""
        self.optimizer.param_groups[0]["lr"] = lr_factor * self.phase.settings.lr
        with use_mixed_precision(self.weights[0].device):
            step_metrics = self.compute_loss(batch)
        self.optimizer.zero_grad()
        step_metrics["loss"].backward()
        nn.utils.clip_grad_norm_(self.phase.parameters, self.phase.max_grad_norm, foreach=True)
        self.optimizer.step()
        self.averager.record_step(steps_per_epoch)
        return step_metrics

    @contextmanager
    def use_evaluation_mode(self) -> Iterator[None]:
        """Disable dropout and gradients, and use the averaged weights, inside the context."""
        self.model.eval()
        device = self.weights[0].device
        with torch.no_grad(), self.averager.use_averaged_weights(), use_mixed_precision(device):
            yield
        self.model.train()


def run_training_phase(
    model: nn.Module, phase: TrainingPhase[Any], checkpoint_directory: Path | None = None
) -> MetricHistory:
    """Train `model`, restore the weights of its best epoch, and return each epoch's metrics.

    Each epoch is seeded by its index and saved in `checkpoint_directory`, so an interrupted run
    resumes to exactly the result of an uninterrupted one.
    """
    settings, trainer = phase.settings, Trainer(model, phase)
    best_weights = [weight.clone() for weight in trainer.weights]
    tensor_groups = {
        "weights": trainer.weights,
        "best_weights": best_weights,
        "averaged_weights": trainer.averager.averaged_weights,
        "weight_history": trainer.averager.weight_history,
    }
    history: MetricHistory = []
    checkpoint_path = checkpoint_directory and checkpoint_directory / f"{phase.name}.safetensors"
    if checkpoint_path and checkpoint_path.exists():
        history, phase.log.rows = load_checkpoint(checkpoint_path, tensor_groups, trainer.optimizer)

    with _create_progress_bar(phase, len(history)) as progress_bar:
        for epoch in range(len(history), settings.epochs):
            if count_epochs_since_best(history, phase) >= settings.patience:
                break
            training_metrics, step_count = _run_epoch(trainer, epoch, progress_bar)
            with trainer.use_evaluation_mode():
                validation_metrics = phase.compute_validation_metrics()
                epoch_metrics = {
                    name: float(compute_global_mean(value))
                    for name, value in (validation_metrics | training_metrics).items()
                }
                if phase.monitor not in epoch_metrics:
                    raise UserError(
                        f"Training phase {phase.name!r} has no metric {phase.monitor!r} to "
                        f"monitor. {format_suggestion(phase.monitor, epoch_metrics)}"
                    )
                previous_step_count = history[-1]["step"] if history else 0
                history.append(epoch_metrics | {"step": previous_step_count + step_count})
                phase.log.complete_epoch(epoch + 1, history[-1]["step"])
                if count_epochs_since_best(history, phase) == 0:
                    copy_tensors(best_weights, trainer.weights)
            shown_metrics = islice(validation_metrics.items(), PROGRESS_METRIC_COUNT)
            progress_bar.set_postfix(dict(shown_metrics))
            if checkpoint_path and get_rank() == 0:
                metadata = history, phase.log.rows
                save_checkpoint(checkpoint_path, tensor_groups, trainer.optimizer, metadata)

    copy_tensors(trainer.weights, best_weights)
    model.eval().requires_grad_(True).zero_grad()
    return history


def build_epoch_batches[BatchT](
    phase: TrainingPhase[BatchT], epoch: int, rng: np.random.Generator
) -> list[BatchT]:
    """Return one pass over the data, repeated to `MIN_STEPS_PER_EPOCH` and cut at `epoch_steps`."""
    max_step_count = phase.settings.epoch_steps
    batches: list[BatchT] = []
    while len(batches) < min(MIN_STEPS_PER_EPOCH, max_step_count):
        if not (pass_batches := phase.build_batches(epoch, rng)):
            raise UserError(f"Training phase {phase.name!r} has no batch in epoch {epoch + 1}.")
        batches += pass_batches
    return batches[:max_step_count]


def count_epochs_since_best(history: MetricHistory, phase: TrainingPhase[Any]) -> int:
    """Return the number of epochs since the best value of `phase.monitor`.

    Epochs before `phase.start_from_epoch` are ignored. A tie selects the later epoch.
    """
    values = [metrics[phase.monitor] for metrics in reversed(history[phase.start_from_epoch :])]
    if not values:
        return 0
    return int(np.argmin(values) if phase.mode == "min" else np.argmax(values))


def _run_epoch(
    trainer: Trainer, epoch: int, progress_bar: "tqdm[Any]"
) -> tuple[dict[str, Tensor], int]:
    """Train for one epoch, and return the mean training metrics and the number of steps."""
    phase = trainer.phase
    rng = np.random.default_rng([phase.settings.seed, zlib.crc32(phase.name.encode()), epoch])
    torch.manual_seed(int(rng.integers(SEED_UPPER_BOUND)))
    with trainer.use_evaluation_mode():
        batches = build_epoch_batches(phase, epoch, rng)
    if rank := get_rank():  # All workers build the same batches, but draw independent noise.
        torch.manual_seed(int(rng.integers(SEED_UPPER_BOUND)) + rank)

    step_count = len(batches)
    mean_metrics: dict[str, Tensor] = defaultdict(lambda: trainer.weights[0].new_zeros(()))
    for step, batch in enumerate(batches, 1):
        elapsed_epochs = epoch + step / step_count
        step_metrics = trainer.run_step(batch, phase.lr_schedule(elapsed_epochs), step_count)
        for name, value in step_metrics.items():
            mean_metrics[name] += value.detach() / step_count
        if step % FINITE_CHECK_INTERVAL == 0 or step == step_count:
            _check_finite_values(mean_metrics["loss"], phase, epoch)
        progress_bar.update(elapsed_epochs - progress_bar.n)
    trainer.averager.record_epoch(epoch)
    return mean_metrics, step_count


def _create_progress_bar(phase: TrainingPhase[Any], completed_epoch_count: int) -> "tqdm[Any]":
    return tqdm(
        desc=phase.name,
        total=phase.settings.epochs,
        initial=completed_epoch_count,
        bar_format=PROGRESS_BAR_FORMAT,
        mininterval=PROGRESS_INTERVAL_SECONDS,
        smoothing=0,  # The mean rate includes the pauses to validate and to build an epoch's data.
        disable=get_rank() > 0,
    )


def _check_finite_values(loss: Tensor, phase: TrainingPhase[Any], epoch: int) -> None:
    """Raise `UserError` if `loss` or a trained parameter is NaN or infinite."""
    if not (math.isfinite(loss) and all(weight.sum().isfinite() for weight in phase.parameters)):
        raise UserError(
            f"Training phase {phase.name!r} reached NaN or infinity in epoch {epoch + 1}. "
            f"Set train.lr below {phase.settings.lr:g}."
        )
