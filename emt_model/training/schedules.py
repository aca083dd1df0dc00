"""Learning rate schedules."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TrapezoidalSchedule:
    """An optional linear warmup, a plateau at 1, and a linear decay to `final_factor`.

    Slopes are relative to the whole run: a `warmup_slope` of 4 reaches 1 after a quarter of it.
    `warmup_epochs` instead sets a warmup whose length does not depend on the run.

    >>> schedule = TrapezoidalSchedule(final_factor=0.5, decay_slope=2, warmup_slope=4)
    >>> [schedule.compute_lr_factor(epoch, epoch_count=8) for epoch in (1, 4, 7, 8)]
    [0.5, 1.0, 0.75, 0.5]
    """

    final_factor: float
    decay_slope: float
    warmup_slope: float | None = None
    warmup_epochs: float | None = None

    def compute_lr_factor(self, epoch: float, epoch_count: int) -> float:
        """Return the learning rate multiplier at the fractional `epoch` out of `epoch_count`."""
        factor = min(1.0, self.final_factor + self.decay_slope * (1 - epoch / epoch_count))
        if self.warmup_slope is not None:
            factor = min(factor, self.warmup_slope * epoch / epoch_count)
        if self.warmup_epochs is not None:
            factor = min(factor, epoch / self.warmup_epochs)
        return factor
