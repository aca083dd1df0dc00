"""Checks for rows of delimited text that parse without an error, but lose part of a sentence."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from emt_model.data.cells import SPLIT_BY_NAME
from emt_model.data.report import SUSPICIOUS_INPUT, ValidationReport

MIN_UNIFORM_ROW_COUNT = 10
"""If this many rows all have the same number of cells, a program wrote them."""
MIN_PUNCTUATED_RATIO = 0.8
"""If this fraction of sentences ends in punctuation, an unpunctuated last one may be truncated."""
_QUOTED_CELL_PATTERN = re.compile(r'"[^"]*"')
_LABEL_PATTERN = re.compile(rf"\S*\d\w*|{'|'.join(SPLIT_BY_NAME)}|", re.IGNORECASE)
"""An ID, a split name or an empty cell, none of which is the rest of a sentence."""


class DelimitedRow(NamedTuple):
    line_number: int
    cells: list[str]
    text: str
    """The row as written, with its line ending."""


def contains_other_rows(
    first_line: str, cells: list[str], delimiter: str, column_names: Sequence[str]
) -> bool:
    """Return whether a multiline cell holds other rows, because its quotation mark is not closed.

    In prose, unlike in most tables, a space follows each comma or semicolon.
    """
    is_padded = delimiter == "\t" or f'{delimiter} "' in first_line
    pattern = re.escape(delimiter) + ("" if is_padded else "(?![ \n])")
    min_delimiters_per_row = max(1, min(len(column_names) - 1, 2))
    for cell in cells:
        line_count = sum(bool(line.strip()) for line in cell.split("\n")[1:])
        if line_count and len(re.findall(pattern, cell)) >= line_count * min_delimiters_per_row:
            return True
    return False


def report_unquoted_delimiters(
    path: Path,
    rows: list[DelimitedRow],
    delimiter: str,
    text_columns: Collection[int],
    report: ValidationReport,
) -> None:
    """Report each row in which the rest of a sentence has moved into an optional column."""
    if len(rows) >= MIN_UNIFORM_ROW_COUNT and len({len(row.cells) for row in rows}) == 1:
        return
    last_text_column = max(text_columns)
    for row in rows:
        if len(row.cells) <= last_text_column + 1 or f"{delimiter} " not in row.text:
            continue
        raw_cells = _QUOTED_CELL_PATTERN.sub('""', row.text.rstrip()).split(delimiter)
        is_padded = [cell.startswith(" ") for cell in raw_cells]
        if all(is_padded[index] for index in range(1, len(raw_cells)) if raw_cells[index]):
            continue
        has_split_sentence = any(
            any(is_padded[index + 1 : index + 2]) and raw_cells[index].strip() != '""'
            for index in text_columns
        )
        if has_split_sentence and not _LABEL_PATTERN.fullmatch(
            excess_text := row.cells[last_text_column + 1].strip()
        ):
            report.add_row_error(
                f"{path}, line {row.line_number}",
                f"{excess_text[:40]!r} follows an unquoted {delimiter!r} and a space. Quote the "
                "sentence, or remove the space if a new cell starts there.",
            )


def report_truncation(
    path: Path, rows: list[DelimitedRow], text_columns: Collection[int], report: ValidationReport
) -> None:
    """Report a last row that has fewer cells than all others, or that ends within a sentence."""
    if len(rows) < 2:
        return
    *other_rows, last_row = rows
    location, cell_count = f"{path}, line {last_row.line_number}", len(last_row.cells)
    has_line_ending = last_row.text.endswith("\n")
    if cell_count < (expected_count := min(len(row.cells) for row in other_rows)):
        cause = (
            f"it has {cell_count} cells, but the other rows have {expected_count}. "
            "The file may be truncated."
        )
        if has_line_ending:
            report.warnings[SUSPICIOUS_INPUT].append(f"{location}: {cause}")
        else:
            report.add_row_error(location, cause)
    elif (
        not has_line_ending and cell_count - 1 in text_columns and not _is_punctuated(last_row.text)
    ):
        punctuated_count = sum(_is_punctuated(row.cells[-1]) for row in other_rows)
        if punctuated_count >= MIN_PUNCTUATED_RATIO * len(other_rows):
            report.warnings[SUSPICIOUS_INPUT].append(
                f"{location}: the file ends within a sentence, so it may be truncated."
            )


def _is_punctuated(text: str) -> bool:
    return unicodedata.category(text.rstrip()[-1:] or " ").startswith("P")
