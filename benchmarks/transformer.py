"""The `transformer` system on Multi30k, compared with JoeyNMT and CTranslate2."""

import sys
from contextlib import chdir
from pathlib import Path

from benchmarks import decoding, joey
from benchmarks.tables import (
    OWN_NAME,
    format_comparison_table,
    format_duration_row,
    format_throughput_row,
)
from benchmarks.timing import (
    Command,
    create_benchmark_project,
    run_command,
)
from benchmarks.training_monitor import monitor_training
from benchmarks.workloads.transformer import MODEL_DIRECTORY
from emt_model.data.corpus import Captions, Direction
from emt_model.systems.model import load_model
from pipeline.support.loading import PipelineData

PEER_TIMEOUT_FACTOR = 4
"""A peer's training timeout, as a multiple of emt_model's time. It bounds the suite's duration."""


def run_suite(
    project_directory: Path,
    mirror_directory: Path,
    peer_python: Path,
    repeat_count: int,
    target_language: str,
    bleu_threshold: float,
    model_directory: Path | None = None,
) -> str:
    """Return a Markdown report on training to `bleu_threshold` and on decoding the test set.

    With `model_directory`, nothing is trained, and only CTranslate2 is compared.
    """
    direction = Direction("en", target_language)
    captions_by_split = prepare_project(project_directory, mirror_directory, direction)

    def compare_decoding(directory: Path, peers: dict[str, Command]) -> str:
        references = captions_by_split["test"][target_language].tokens
        return decoding.run_suite(
            project_directory, directory, peer_python, direction, references, repeat_count, peers
        )

    if model_directory:
        return compare_decoding(model_directory, {})
    own_command = [sys.executable, "-m", "benchmarks.workloads.transformer", bleu_threshold]
    own_run = monitor_training(own_command, project_directory, bleu_threshold)

    model = load_model(project_directory / MODEL_DIRECTORY)
    sentences = captions_by_split["train"][target_language].tokens
    config_path = joey.write_config(project_directory, model, direction, len(sentences))
    joey_command = [peer_python, "-m", "joeynmt", "train", config_path, "--skip-test"]
    timeout_seconds = PEER_TIMEOUT_FACTOR * own_run.seconds
    joey_run = monitor_training(joey_command, project_directory, bleu_threshold, timeout_seconds)

    vocabulary = model.system.vocabularies[target_language]
    token_count = sum(len(vocabulary.segment_tokens(tokens)) + 1 for tokens in sentences)
    token_rates = [token_count / run.seconds_per_epoch for run in (own_run, joey_run)]
    label = f"Seconds to {bleu_threshold:g} validation BLEU"
    rows = [
        format_throughput_row("Training, target tokens/s", "JoeyNMT", *token_rates),
        format_duration_row(label, "JoeyNMT", own_run.seconds, joey_run.seconds),
    ]

    timeout_note = (
        " It timed out, so its time is a lower bound." if joey_run.bleu < bleu_threshold else ""
    )
    joey_decoder = [peer_python, "-m", "joeynmt", "translate", joey.CONFIG_FILE_NAME]
    return (
        f"{format_comparison_table(rows)}\n\n{OWN_NAME} stopped at {own_run.bleu:.2f} BLEU after "
        f"{own_run.epoch_count} epochs, and JoeyNMT at {joey_run.bleu:.2f} after "
        f"{joey_run.epoch_count}.{timeout_note}\n\n"
        f"{compare_decoding(MODEL_DIRECTORY, {'JoeyNMT': joey_decoder})}"
    )


def prepare_project(
    project_directory: Path, mirror_directory: Path, direction: Direction
) -> dict[str, dict[str, Captions]]:
    """Create a tokenized project, and write the same tokens as plain text files for the peers.

    Return the captions by split and language.
    """
    params = {
        "corpus": "multi30k",
        "languages": list(direction),
        "systems": ["transformer"],
        "data": {"mirror": str(mirror_directory)},
    }
    run_command(["dvc", "repro", "tokenize"], create_benchmark_project(project_directory, params))
    with chdir(project_directory):
        data = PipelineData(load_features=False)
        table_names = {"train": "parallel", "val": "val", "test": "test"}
        captions_by_split = {split: data.load_captions(name) for split, name in table_names.items()}
    for split, captions_by_language in captions_by_split.items():
        source_pair_ids = captions_by_language["en"].pair_ids
        for language, captions in captions_by_language.items():
            file_name = f"{split}.{language}"
            is_aligned = (captions.pair_ids == source_pair_ids).all()
            assert is_aligned, f"{file_name} is not line-aligned with {split}.en."
            lines = [" ".join(tokens) for tokens in captions.tokens]
            write_lines(project_directory / file_name, lines)
    write_lines(project_directory / "test.raw", captions_by_split["test"]["en"].texts)
    return captions_by_split


def write_lines(path: Path, lines: list[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
