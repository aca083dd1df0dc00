"""Timing of a training command from the validation scores that it prints."""

import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import LOG_TAIL_CHARACTERS, Command, start_command


class TrainingResult(NamedTuple):
    seconds: float
    """From the start of the command to its last validation."""
    bleu: float
    epoch_count: int
    seconds_per_epoch: float
    """The mean interval between validations."""


def monitor_training(
    command: Command,
    working_directory: Path,
    bleu_threshold: float,
    timeout_seconds: float | None = None,
) -> TrainingResult:
    """Run `command` until a validation, from the second onward, reaches `bleu_threshold`.

    Without `timeout_seconds`, the command must exit by itself at the threshold. With it, the
    command receives SIGINT, on which it must save its model: at the threshold, or at the first
    validation after the timeout.
    """
    # A shell's background job ignores SIGINT, and the command would inherit that disposition.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    start_time, validation_times, log_tail = time.monotonic(), [], ""
    with start_command(
        command, working_directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        for line in process.stdout or ():
            log_tail = (log_tail + line)[-LOG_TAIL_CHARACTERS:]
            if not (match := re.search(r"bleu: +([\d.]+)", line)):
                continue
            bleu, elapsed_seconds = float(match[1]), time.monotonic() - start_time
            validation_times.append(elapsed_seconds)
            print(f"{match[0]} after {elapsed_seconds:.0f} s", file=sys.stderr)
            epoch_count = len(validation_times)
            is_timed_out = timeout_seconds and elapsed_seconds > timeout_seconds
            if epoch_count > 1 and (bleu >= bleu_threshold or is_timed_out):
                if timeout_seconds:
                    process.send_signal(signal.SIGINT)
                process.communicate()
                seconds_per_epoch = (elapsed_seconds - validation_times[0]) / (epoch_count - 1)
                return TrainingResult(elapsed_seconds, bleu, epoch_count, seconds_per_epoch)
    sys.exit(f"Training ended below {bleu_threshold:g} BLEU, or after one epoch:\n{log_tail}")
