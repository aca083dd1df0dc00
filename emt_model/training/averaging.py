"""Weight averaging. Averaged weights have less variance than the weights of a single step."""

from collections.abc import Iterator
from contextlib import contextmanager

from torch import Tensor

from emt_model.nn.kernels.foreach import interpolate_tensors


class WeightAverager:
    """The base class, which averages nothing and leaves `weights` unchanged."""

    def __init__(self, weights: list[Tensor]) -> None:
        self.weights = weights
        self.averaged_weights: list[Tensor] = []
        self.weight_history: list[Tensor] = []

    def record_step(self, steps_per_epoch: int) -> None:
        """Update the average after an optimizer step."""

    def record_epoch(self, epoch: int) -> None:
        """Update the average after the zero-based `epoch`."""

    @contextmanager
    def use_averaged_weights(self) -> Iterator[None]:
        """Replace `weights` by their averages, in place, for the duration of the context."""
        self._swap_weights()
        yield
        self._swap_weights()

    def _swap_weights(self) -> None:
        for weight, averaged_weight in zip(self.weights, self.averaged_weights, strict=False):
            original_weight = weight.clone()
            weight.copy_(averaged_weight)
            averaged_weight.copy_(original_weight)


class ExponentialAverager(WeightAverager):
    """An exponential moving average over steps, with a time constant of `epoch_count` epochs."""

    def __init__(self, weights: list[Tensor], epoch_count: float) -> None:
        super().__init__(weights)
        self.averaged_weights = [weight.clone() for weight in weights]
        self.epoch_count = epoch_count

    def record_step(self, steps_per_epoch: int) -> None:
        update_rate = min(1, 1 / (self.epoch_count * steps_per_epoch))
        interpolate_tensors(self.averaged_weights, self.weights, update_rate)


class CheckpointAverager(WeightAverager):
    """The mean of the weights at the end of each of the last `epoch_count` epochs."""

    def __init__(self, weights: list[Tensor], epoch_count: int) -> None:
        super().__init__(weights)
        self.averaged_weights = [weight.clone() for weight in weights]
        self.weight_history = [weight.new_zeros(epoch_count, *weight.shape) for weight in weights]

    def record_epoch(self, epoch: int) -> None:
        for weight, averaged_weight, history in zip(
            self.weights, self.averaged_weights, self.weight_history, strict=True
        ):
            history[epoch % len(history)] = weight
            averaged_weight.copy_(history[: epoch + 1].mean(0))
