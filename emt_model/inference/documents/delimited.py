"""CSV and TSV. The translations are appended to the source of each row as new cells."""

import re

from emt_model.data.delimited import Header, find_header, parse_rows
from emt_model.data.row_checks import DelimitedRow
from emt_model.data.spreadsheet_cells import escape_formula, unescape_formula
from emt_model.errors import UserError
from emt_model.inference.documents.columns import (
    build_column_error,
    build_column_names,
    find_named_columns,
    find_numbered_columns,
)
from emt_model.inference.documents.plain_text import translate_strings
from emt_model.inference.documents.request import DocumentRequest
from emt_model.inference.documents.source import split_line_ending, split_lines

_DEFAULT_DELIMITERS = {"csv": ",", "tsv": "\t"}
_SIGNED_NUMBER_PATTERN = re.compile(r"[-+][\d.,]+")
_DELIMITER_HINT_PATTERN = re.compile(r"\"?sep=.\"?\s*")
"""A first line that tells Excel the delimiter."""


def translate_text(text: str, request: DocumentRequest) -> str:
    if not text.strip():
        return text
    content = text.rstrip("\x1a")  # The end-of-file mark of DOS
    lines = split_lines(content)
    header, column_indices = _find_columns(lines, request)
    has_names = bool(column_indices)
    start = header.line_index if has_names else bool(_DELIMITER_HINT_PATTERN.fullmatch(lines[0]))
    rows = _read_rows(lines, header._replace(line_index=start - 1), request)
    column_count = max((len(row.cells) for row in rows), default=0)
    new_cells = []
    if has_names:
        _check_row_lengths(rows, header.delimiter, request)
        new_cells = build_column_names(header.names, column_indices, request)
    elif not (column_indices := find_numbered_columns(column_count, request)):
        raise build_column_error(header.names, request)
    sources = [
        unescape_formula(row.cells[index]) if index < len(row.cells) else ""
        for row in rows[has_names:]
        for index in column_indices
    ]
    cells = iter([*new_cells, *translate_strings(sources, request.translate)])
    delimiter = header.delimiter
    suffixes = {
        index: delimiter * len(column_indices)
        for index in range(start, len(lines))
        if delimiter in lines[index]  # Rows of empty cells are widened too.
    }
    for row in rows:
        last_index = row.line_number + row.text.count("\n") - 2
        for index in range(row.line_number - 1, last_index):
            suffixes.pop(index, None)
        suffixes[last_index] = delimiter * (column_count - len(row.cells)) + "".join(
            delimiter + _render_cell(next(cells), delimiter) for _ in column_indices
        )
    for index, suffix in suffixes.items():
        lines[index] = suffix.join(split_line_ending(lines[index]))
    return "".join(lines) + text[len(content) :]


def _find_columns(lines: list[str], request: DocumentRequest) -> tuple[Header, list[int]]:
    """Return the header, and the indices of the requested columns if it has their names."""
    header = None
    if request.columns:
        header = find_header(lines, lambda names: find_named_columns(names, request))
    if (header := header or find_header(lines)) is None:
        raise build_column_error([], request)
    if len(header.names) == 1:
        header = header._replace(delimiter=_DEFAULT_DELIMITERS[request.format_name])
    return header, find_named_columns(header.names, request)


def _read_rows(lines: list[str], header: Header, request: DocumentRequest) -> list[DelimitedRow]:
    """Return the nonblank rows after `header`, with the line endings in cells as LF."""
    rows = []
    for row in parse_rows([split_line_ending(line)[0] + "\n" for line in lines], header):
        if not row.cells:
            raise UserError(
                f"{request.file_name}, line {row.line_number}: a quotation mark is not closed at "
                "the end of its cell."
            )
        rows.append(row)
    return rows


def _check_row_lengths(rows: list[DelimitedRow], delimiter: str, request: DocumentRequest) -> None:
    column_count = len(rows[0].cells)
    for row in rows:
        if any(map(str.strip, row.cells[column_count:])):
            raise UserError(
                f"{request.file_name}, line {row.line_number} has more cells ({len(row.cells)}) "
                f"than the header ({column_count}). Quote any cell that contains {delimiter!r}."
            )


def _render_cell(text: str, delimiter: str) -> str:
    """Return the source of a cell that a spreadsheet does not evaluate as a formula."""
    text = text.strip()
    if not _SIGNED_NUMBER_PATTERN.fullmatch(text):
        text = escape_formula(text)
    has_quote = text.startswith('"') if delimiter == "\t" else '"' in text
    if has_quote or delimiter in text or "\n" in text:
        return '"' + text.replace('"', '""') + '"'
    return text
