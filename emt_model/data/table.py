"""The form into which every table format is read."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from emt_model.data.cells import normalize_column_name
from emt_model.data.report import IGNORED_INPUT, ValidationReport

MAX_TITLE_ROW_COUNT = 50
"""The header may follow title rows, but a file without one is not searched to its end."""
MAX_LISTED_COLUMN_COUNT = 20
"""Keeps a message that lists column names short."""

type NumberedRow = tuple[int, Sequence[Any]]


class TableSchema(NamedTuple):
    """The columns that a reader expects."""

    find_text_columns: Callable[[Sequence[str]], Collection[int]]
    """Given a row's cells, returns the indices of sentence columns, or none if it is no header."""
    description: str
    """The expected columns, for error messages."""


@dataclass(frozen=True)
class Table:
    """The rows of one file, or of one sheet of a workbook."""

    path: Path
    column_names: Sequence[str]
    row_numbers: Sequence[int]
    get_column: Callable[[int], Sequence[Any]]
    """Returns the unconverted cells of a column, so that unused columns cost nothing."""
    row_unit: str = "line"
    sheet_name: str = ""
    binary_columns: Collection[int] = ()
    """The columns of images or vectors, which are too large to inspect."""

    @property
    def name(self) -> str:
        return f"{self.path}, sheet {self.sheet_name}" if self.sheet_name else str(self.path)

    def iterate_rows(
        self, column_indices: Iterable[int | None]
    ) -> Iterator[tuple[str, tuple[Any, ...]]]:
        """Yield each row's location and its cells in `column_indices`. None is an absent column."""
        columns = [
            [None] * len(self.row_numbers) if index is None else self.get_column(index)
            for index in column_indices
        ]
        prefix = f"{self.name}, {self.row_unit} "
        locations = (f"{prefix}{row_number}" for row_number in self.row_numbers)
        return zip(locations, zip(*columns, strict=True), strict=True)

    def report_ignored_columns(
        self, used_indices: Collection[int | None], report: ValidationReport
    ) -> None:
        names = [
            name or f"column {index + 1}"
            for index, name in enumerate(self.column_names)
            if index not in used_indices and (name or any(self.get_column(index)))
        ]
        if names:
            report.warnings[IGNORED_INPUT].append(
                f"{self.name}: the columns {format_column_names(names)}"
            )


def format_column_names(names: Sequence[str]) -> str:
    suffix = ", ..." if len(names) > MAX_LISTED_COLUMN_COUNT else ""
    return ", ".join(map(repr, names[:MAX_LISTED_COLUMN_COUNT])) + suffix


def build_grid_table(
    path: Path,
    column_names: Sequence[str],
    rows: Iterable[NumberedRow],
    row_unit: str = "line",
    sheet_name: str = "",
) -> Table:
    """Return a table of `rows`, which may be shorter than the header, without header rows."""
    header = [normalize_column_name(name) for name in column_names]
    last_name = column_names[-1].lower()
    body = [
        (row_number, cells)
        for row_number, cells in rows
        if len(cells) < len(header)
        or str(cells[len(header) - 1]).strip().lower() != last_name
        or [normalize_column_name(str(cell)) for cell in cells[: len(header)]] != header
    ]

    def get_column(index: int) -> list[Any]:
        return [cells[index] if index < len(cells) else None for _, cells in body]

    row_numbers = [row_number for row_number, _ in body]
    return Table(path, column_names, row_numbers, get_column, row_unit, sheet_name)
