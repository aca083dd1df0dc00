"""Beam search with a `transformer` model, compared with CTranslate2 on the same weights."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import torch

from benchmarks.tables import (
    OWN_NAME,
    format_comparison_table,
    format_duration_row,
    format_throughput_row,
)
from benchmarks.timing import (
    REPOSITORY_ROOT,
    Command,
    Measurements,
    measure_interleaved,
    run_command,
)
from emt_model.data.corpus import Direction
from emt_model.evaluation.metrics import compute_bleu
from emt_model.text.vocabulary import Tokens

CTRANSLATE_SCRIPT = REPOSITORY_ROOT / "benchmarks/peers/ctranslate.py"


def run_suite(
    project_directory: Path,
    model_directory: Path,
    peer_python: Path,
    direction: Direction,
    references: Sequence[Tokens],
    repeat_count: int,
    other_peers: Mapping[str, Command],
) -> str:
    """Return a Markdown report on each implementation's whole command, with its output's BLEU.

    `project_directory` has the sources as test.raw, and their tokens as test.en, which peers read.
    """

    def measure_command(command: Command, input_name: str) -> Measurements:
        """The rate excludes the cold start, which is the time to translate one sentence."""
        input_path = project_directory / input_name
        first_line_path = project_directory / "first_line.txt"
        first_line_path.write_bytes(input_path.read_bytes().splitlines(keepends=True)[0])
        cold_start = run_command(command, project_directory, first_line_path)
        full_run = run_command(command, project_directory, input_path)
        hypotheses = [line.split() for line in full_run.stdout.splitlines()]
        return {
            "cold_start_seconds": cold_start.seconds,
            "sentences_per_second": (len(hypotheses) - 1) / (full_run.seconds - cold_start.seconds),
            "bleu": compute_bleu(hypotheses, [[tokens] for tokens in references]),
        }

    ctranslate_command = [peer_python, CTRANSLATE_SCRIPT]
    run_command([*ctranslate_command, "convert", model_directory, "converted"], project_directory)
    peer_commands = dict(other_peers)
    for compute_type in ("float32", "int8"):
        arguments = compute_type, "converted", torch.get_num_threads()
        peer_commands[f"CTranslate2 {compute_type}"] = [*ctranslate_command, *arguments]
    own_options = ["--from", "en", "--to", direction.target, "--tokenized", "--beam-size", 5]
    own_command = ["emt", "translate", model_directory, *own_options]
    benchmarks = {OWN_NAME: partial(measure_command, own_command, "test.raw")} | {
        name: partial(measure_command, command, "test.en")
        for name, command in peer_commands.items()
    }

    results = measure_interleaved(benchmarks, repeat_count)
    test_scores = ", ".join(f"{name} {result['bleu']:.2f}" for name, result in results.items())
    own_result = results.pop(OWN_NAME)
    rows = [
        format_row(label, peer, own_result[key], peer_result[key])
        for label, key, format_row in (
            ("Beam 5, sentences/s", "sentences_per_second", format_throughput_row),
            ("One sentence, cold, seconds", "cold_start_seconds", format_duration_row),
        )
        for peer, peer_result in results.items()
    ]
    return (
        f"{format_comparison_table(rows)}\n\nThe direction is {direction}. "
        f"Test BLEU of the timed translations: {test_scores}."
    )
