"""A reader for CSV, TSV and similar spreadsheet exports. Every cell is read as text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from emt_model.data.report import ValidationReport
from emt_model.data.row_checks import (
    DelimitedRow,
    contains_other_rows,
    report_truncation,
    report_unquoted_delimiters,
)
from emt_model.data.spreadsheet_cells import unescape_formula
from emt_model.data.table import MAX_TITLE_ROW_COUNT, Table, TableSchema, build_grid_table
from emt_model.data.text_files import read_text
from emt_model.errors import UserError

DELIMITERS = "\t,;|"
MAX_FIELD_CHARACTERS = 2**31 - 1
"""Disables the csv module's limit: validation reports an overlong caption with a better message."""
MAX_EXCERPT_CHARACTERS = 80
"""Keeps an error message that quotes the file short."""
DOS_END_OF_FILE = "\x1a"


class Header(NamedTuple):
    line_index: int
    delimiter: str
    names: list[str]


def find_header(
    lines: Sequence[str], is_header: Callable[[list[str]], object] | None = None
) -> Header | None:
    """Return the first of `lines` whose cells satisfy `is_header`, with the delimiter that fits.

    Without `is_header`, it is the first line that has the most frequent number of cells.

    >>> find_header(["Animals, draft 2", "id;name", "1;cat", "2;dog, small"])
    Header(line_index=1, delimiter=';', names=['id', 'name'])
    """
    csv.field_size_limit(MAX_FIELD_CHARACTERS)
    candidates = [
        Header(index, delimiter, [cell.strip() for cell in _split_line(line, delimiter)])
        for index, line in enumerate(lines[:MAX_TITLE_ROW_COUNT])
        if line.strip()
        for delimiter in DELIMITERS
    ]
    if is_header:
        headers = [header for header in candidates if is_header(header.names)]
        return min(headers, key=lambda row: (row.line_index, -len(row.names)), default=None)
    headers = [header for header in candidates if sum(map(bool, header.names)) > 1]
    layout_counts = Counter((header.delimiter, len(header.names)) for header in headers)
    single_column = next((header for header in candidates if header.delimiter == ","), None)
    return max(
        headers, key=lambda row: layout_counts[row.delimiter, len(row.names)], default=single_column
    )


def read_delimited_table(path: Path, schema: TableSchema, report: ValidationReport) -> Table:
    """Return the rows after the header, and add those that are malformed to `report`."""
    lines = list(io.StringIO(read_text(path).removesuffix(DOS_END_OF_FILE), newline=None))
    if not (header := find_header(lines, schema.find_text_columns)):
        first_line = next((line.strip() for line in lines if line.strip()), "")
        raise UserError(
            f"{path} has no header with {schema.description}. "
            f"Its first line is {first_line[:MAX_EXCERPT_CHARACTERS]!r}."
        )
    names, delimiter = header.names, header.delimiter
    while not names[-1]:
        names.pop()
    rows = []
    for row in parse_rows(lines, header):
        if not row.cells:
            cause = "a quotation mark is not closed at the end of its cell."
        elif len(row.cells) > len(names) and any(map(str.strip, row.cells[len(names) :])):
            cause = (
                f"it has more cells ({len(row.cells)}) than the header ({len(names)}). "
                f"Quote any cell that contains {delimiter!r}."
            )
        else:
            rows.append(row)
            continue
        report.add_row_error(f"{path}, line {row.line_number}", cause)
    text_columns = schema.find_text_columns(names)
    report_truncation(path, rows, text_columns, report)
    if delimiter != "\t" and f"{delimiter} " not in lines[header.line_index]:
        report_unquoted_delimiters(path, rows, delimiter, text_columns, report)
    return build_grid_table(path, names, map(_unescape_row, rows))


def _split_line(line: str, delimiter: str) -> list[str]:
    return next(
        csv.reader([re.sub("[\r\n]", "", line)], delimiter=delimiter, skipinitialspace=True)
    )


def parse_rows(lines: list[str], header: Header) -> Iterator[DelimitedRow]:
    """Yield the nonblank rows after `header`. An unclosed quotation mark gives no cells."""
    delimiter, end = header.delimiter, header.line_index + 1
    while (start := end) < len(lines):
        end, text = start + 1, lines[start]
        if '"' not in text:
            cells = text.removesuffix("\n").split(delimiter)
        else:
            remaining_lines = map(lines.__getitem__, range(start, len(lines)))
            reader = csv.reader(
                remaining_lines, delimiter=delimiter, skipinitialspace=True, strict=True
            )
            try:
                cells = next(reader)
            except csv.Error:
                cells = []
            if reader.line_num > 1 and contains_other_rows(text, cells, delimiter, header.names):
                cells = []
            if not cells and delimiter == "\t":  # TSV need not escape quotation marks
                cells = text.removesuffix("\n").split(delimiter)
            else:
                end = start + reader.line_num
                text = "".join(lines[start:end])
        if not cells or any(map(str.strip, cells)):
            yield DelimitedRow(start + 1, cells, text)


def _unescape_row(row: DelimitedRow) -> tuple[int, list[str]]:
    return row.line_number, list(map(unescape_formula, row.cells)) if "'" in row.text else row.cells
