"""The time and memory of glossaries, documents and `suggest-terms`, at two sizes of input."""

import html
from collections.abc import Callable, Sequence
from itertools import cycle, islice, product
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

from benchmarks.tables import format_table
from benchmarks.timing import Command, run_command
from benchmarks.translate import TranslationTask

SCALE_FACTOR = 10
LINE_COUNT, GLOSSARY_ROW_COUNT = 500, 150_000
"""The usual sizes: a film's subtitles, and a large dictionary."""
GENERATED_WORD_LENGTH = 6
SENTENCES_FILE_NAME = "sentences.txt"
"""The text to which the glossaries are applied."""


class Workload(NamedTuple):
    label: str
    size: int
    file_name: str
    build_content: Callable[[int], str]
    """Returns the text of the file, given its size."""
    command: Command


def run_suite(task: TranslationTask, working_directory: Path) -> str:
    """Return a Markdown table of single runs, which include the start-up."""
    lines = islice(cycle(task.lines), SCALE_FACTOR * LINE_COUNT)
    (working_directory / SENTENCES_FILE_NAME).write_text("\n".join(lines), "utf-8")
    rows = []
    for workload in list_workloads(task):
        cells = []
        for size in (workload.size, SCALE_FACTOR * workload.size):
            content = workload.build_content(size)
            (working_directory / workload.file_name).write_text(content, "utf-8")
            result = run_command(workload.command, working_directory)
            cells += [f"{result.seconds:.1f}", f"{result.peak_gigabytes:.1f}"]
        rows.append((workload.label, f"{workload.size:,}", *cells))
    header = "Input", "Size", "Seconds", "GB", f"At {SCALE_FACTOR}x, seconds", "GB"
    return format_table(header, rows)


def list_workloads(task: TranslationTask) -> list[Workload]:
    """Return the workloads. The lines of `task` are repeated if there are too few."""
    source, target = task.direction
    options = [task.model_path, "--from", source, "--to", target]

    def build_document(format_line: Callable[[int, str], str]) -> Callable[[int], str]:
        return lambda size: "".join(map(format_line, range(1, size + 1), cycle(task.lines)))

    def build_glossary(row_count: int) -> str:
        rows = (f"{word},{word[::-1]}\n" for word in generate_words(row_count))
        return f"{source},{target}\n{''.join(rows)}"

    build_lines = build_document(lambda _, line: f"{line}\n")
    documents = {
        "txt": build_lines,
        "srt": build_document(lambda n, line: f"{n}\n00:00:01,000 --> 00:00:02,000\n{line}\n\n"),
        "html": build_document(lambda _, line: f"<p>{html.escape(line, quote=False)}</p>\n"),
    }
    translate_command = ["emt", "translate", *options]
    workloads = [
        Workload(
            f"Sentences in `.{suffix}`",
            LINE_COUNT,
            f"input.{suffix}",
            build_content,
            [*translate_command, f"input.{suffix}"],
        )
        for suffix, build_content in documents.items()
    ]
    return [
        *workloads,
        Workload(
            "Example sentences of `suggest-terms`",
            SCALE_FACTOR * LINE_COUNT,
            f"examples.{source}",
            build_lines,
            ["emt", "suggest-terms", *options, "--examples", f"examples.{source}"],
        ),
        Workload(
            f"Generated rows of `--glossary`, for {SCALE_FACTOR * LINE_COUNT:,} sentences",
            GLOSSARY_ROW_COUNT,
            "glossary.csv",
            build_glossary,
            [*translate_command, "--glossary", "glossary.csv", SENTENCES_FILE_NAME],
        ),
    ]


def generate_words(count: int) -> Sequence[str]:
    """Return `count` distinct words.

    >>> generate_words(2)
    ['aaaaaa', 'baaaaa']
    """
    letter_tuples = product(ascii_lowercase, repeat=GENERATED_WORD_LENGTH)
    return ["".join(reversed(letters)) for letters in islice(letter_tuples, count)]
