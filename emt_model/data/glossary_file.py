"""Appending a correction to a glossary file, with every other row unchanged."""

import csv
import io
import os
from pathlib import Path

from filelock import FileLock, Timeout

from emt_model.data.cells import format_cell, normalize_column_name
from emt_model.data.corpus import Direction
from emt_model.data.delimited import Header, find_header
from emt_model.data.glossary import (
    CORRECTION_COLUMN,
    build_glossary_schema,
    find_directed_columns,
)
from emt_model.data.parallel import match_language_columns
from emt_model.data.spreadsheet_cells import escape_formula
from emt_model.data.text_files import read_text
from emt_model.errors import UserError
from emt_model.files import write_atomically
from emt_model.text.normalization import normalize_text

DELIMITER_BY_SUFFIX = {".csv": ",", ".tsv": "\t"}
MAX_CORRECTION_CHARACTERS = 1000
"""Of a term or its translation. It is far above the length of a sentence."""
LOCK_TIMEOUT_SECONDS = 30


def append_correction(path: Path, direction: Direction, term: str, translation: str) -> None:
    """Append a row that supersedes the translations of `term` in `direction`.

    `path` is created if it is missing, and replaced atomically under a lock.
    """
    if path.suffix.lower() not in DELIMITER_BY_SUFFIX:
        raise UserError(f"{path} must end in .csv or .tsv to store corrections.")
    term, translation = _validate_text("term", term), _validate_text("translation", translation)
    path = path.resolve()
    try:
        with FileLock(path.with_name(f".{path.name}.lock"), timeout=LOCK_TIMEOUT_SECONDS):
            lines = list(io.StringIO(read_text(path), newline="")) if path.exists() else []
            content = "".join(_add_row(path, lines, direction, term, translation))
            with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
                # Excel reads a CSV file as UTF-8 only if it starts with a byte order mark.
                file.write(content.encode("utf-8-sig"))
                file.flush()
                os.fsync(file.fileno())
    except Timeout as error:
        raise UserError(f"Another process has locked {path}. Try again.") from error


def _validate_text(name: str, text: str) -> str:
    if len(text) > MAX_CORRECTION_CHARACTERS or not (text := normalize_text(text)):
        raise UserError(f"{name} must have from 1 to {MAX_CORRECTION_CHARACTERS:,} characters.")
    try:
        return format_cell(text)
    except UserError as error:
        raise UserError(f"{name} cannot be stored: {error}") from error


def _add_row(
    path: Path, lines: list[str], direction: Direction, term: str, translation: str
) -> list[str]:
    """Return `lines` with the new row, and with any column that the row needs in the header."""
    if not any(map(str.strip, lines)):
        lines = [DELIMITER_BY_SUFFIX[path.suffix.lower()].join(direction)]
    schema = build_glossary_schema(direction)
    # A model of three languages may add the second language of `direction` as a new column.
    header = find_header(lines, schema.find_text_columns) or find_header(
        lines[:1], lambda names: len(names) > 1 and CORRECTION_COLUMN in names
    )
    if header is None:
        raise UserError(f"{path} has no header with {schema.description}.")
    names = list(map(normalize_column_name, header.names))
    if indices := find_directed_columns(names):
        cells = dict(zip(indices, (*direction, term, translation), strict=True))
    else:
        index_by_language = {
            language: index
            for index, language in match_language_columns(header.names, direction).items()
        }
        for language in direction:
            if language not in index_by_language:
                index_by_language[language] = len(names)
                names.append(language)
        cells = {index_by_language[direction.source]: term}
        cells[index_by_language[direction.target]] = translation
    if CORRECTION_COLUMN not in names:
        names.append(CORRECTION_COLUMN)
    cells[names.index(CORRECTION_COLUMN)] = direction.source
    line_ending = "\r\n" if lines[0].endswith("\r\n") else "\n"
    header_cells = [lines[header.line_index].rstrip("\r\n"), *names[len(header.names) :]]
    lines[header.line_index] = header.delimiter.join(header_cells) + line_ending
    if not lines[-1].endswith(("\n", "\r")):
        lines[-1] += line_ending
    row = [escape_formula(cells.get(index, "")) for index in range(len(names))]
    return [*lines, _format_row(row, header, line_ending)]


def _format_row(cells: list[str], header: Header, line_ending: str) -> str:
    """Quote every cell, since a spreadsheet may also split cells at semicolons."""
    buffer = io.StringIO()
    csv.writer(
        buffer, delimiter=header.delimiter, lineterminator=line_ending, quoting=csv.QUOTE_ALL
    ).writerow(cells)
    return buffer.getvalue()
