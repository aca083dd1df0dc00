"""The game, beam search and feature extraction of Lee et al., compared with plain PyTorch."""

import json
import sys
from functools import partial
from pathlib import Path

from benchmarks.tables import OWN_NAME, format_comparison_table, format_throughput_row
from benchmarks.timing import (
    REPOSITORY_ROOT,
    Command,
    Measurements,
    measure_interleaved,
    run_command,
)

WORKLOAD_LABELS = {
    "game": "Game step at the paper's size, captions/s",
    "beam": "Beam 5 with those agents, sentences/s",
    "features": "JPEG files to features, images/s",
}
ONNX_SCRIPT = REPOSITORY_ROOT / "benchmarks/peers/onnx_features.py"


def run_workload(command: Command) -> Measurements:
    """Run `command` and return the JSON object of measurements that it prints."""
    return json.loads(run_command(command).stdout)


def run_suite(
    mirror_directory: Path, baseline_script: Path, peer_python: Path, repeat_count: int
) -> str:
    """Return a Markdown report. The plain PyTorch rows require `baseline_script` to exist."""
    rows = []
    own_results: Measurements = {}
    for workload, label in WORKLOAD_LABELS.items():
        commands: dict[str, Command] = {
            OWN_NAME: [
                sys.executable,
                "-m",
                "benchmarks.workloads.paper",
                workload,
                mirror_directory,
            ]
        }
        if baseline_script.exists():
            commands["Plain PyTorch"] = [sys.executable, baseline_script, workload]
        if workload == "features":
            commands["ONNX Runtime"] = [peer_python, ONNX_SCRIPT, mirror_directory]
        benchmarks = {name: partial(run_workload, command) for name, command in commands.items()}
        results = measure_interleaved(benchmarks, repeat_count)
        own_results |= results.pop(OWN_NAME)
        comparison_rows = [
            format_throughput_row(label, peer, own_results[workload], peer_results[workload])
            for peer, peer_results in results.items()
        ]
        rows += comparison_rows or [(label, "", f"{own_results[workload]:.1f}", "", "")]
    return (
        f"{format_comparison_table(rows)}\n\nThe game step runs at "
        f"{own_results['utilization_percent']:.0f}% of the machine's matrix-product rate, "
        f"{own_results['peak_gflops']:.0f} GFLOP/s."
    )
