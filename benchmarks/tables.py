"""Markdown tables of benchmark results."""

from collections.abc import Iterable, Sequence

type TableRow = Sequence[str]

OWN_NAME = "emt_model"
"""The name of this project's results, next to those of its peers."""
COMPARISON_HEADER = "Workload", "Peer", OWN_NAME, "Peer's result", "Speedup"


def format_throughput_row(workload: str, peer: str, own_rate: float, peer_rate: float) -> TableRow:
    """Return a row for `COMPARISON_HEADER` that compares two rates. Higher is faster."""
    return workload, peer, f"{own_rate:,.1f}", f"{peer_rate:,.1f}", f"{own_rate / peer_rate:.2f}"


def format_duration_row(
    workload: str, peer: str, own_seconds: float, peer_seconds: float
) -> TableRow:
    """Return a row for `COMPARISON_HEADER` that compares two durations. Lower is faster."""
    speedup = peer_seconds / own_seconds
    return workload, peer, f"{own_seconds:,.1f}", f"{peer_seconds:,.1f}", f"{speedup:.2f}"


def format_table(header: TableRow, rows: Iterable[TableRow], label_column_count: int = 1) -> str:
    """Return a Markdown table whose columns after the first `label_column_count` align right.

    >>> print(format_table(["a", "b"], [["c", "1"]]))
    | a | b |
    | --- | --: |
    | c | 1 |
    """
    delimiter_row = ["---"] * label_column_count + ["--:"] * (len(header) - label_column_count)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, delimiter_row, *rows))


def format_comparison_table(rows: Iterable[TableRow]) -> str:
    return format_table(COMPARISON_HEADER, rows, label_column_count=2)
