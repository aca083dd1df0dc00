"""The latency of common commands on the built-in corpus."""

import sys
from functools import partial
from pathlib import Path

from benchmarks.tables import format_table
from benchmarks.timing import (
    Command,
    Measurements,
    create_benchmark_project,
    measure_interleaved,
    run_command,
)

SENTENCE = "A red circle is above a small blue square."


def run_suite(project_directory: Path, repeat_count: int) -> str:
    """Return a Markdown table of cold-start times in a new project at `project_directory`."""
    create_benchmark_project(project_directory, {})
    first_run_seconds = run_command(["dvc", "repro"], project_directory).seconds
    input_path = project_directory / "sentence.txt"
    input_path.write_text(f"{SENTENCE}\n")

    def measure_command(command: Command) -> Measurements:
        return {"seconds": run_command(command, project_directory, input_path).seconds}

    statement = f"Translator.load('models/roundtrip').translate([{SENTENCE!r}], 'en', 'de')"
    commands = {
        "`dvc repro` with nothing to do": ["dvc", "repro"],
        "One sentence through `emt translate`": (
            ["emt", "translate", "models/roundtrip", "--from", "en", "--to", "de"]
        ),
        "One sentence through Python": (
            [sys.executable, "-c", f"from emt_model import Translator; {statement}"]
        ),
        "For comparison, `import torch` alone": [sys.executable, "-c", "import torch"],
    }
    benchmarks = {label: partial(measure_command, command) for label, command in commands.items()}
    rows = [("The first `dvc repro`", f"{first_run_seconds:.0f}")]
    for label, measurements in measure_interleaved(benchmarks, repeat_count).items():
        rows.append((label, f"{measurements['seconds']:.1f}"))
    return format_table(("From a cold start", "Seconds"), rows)
