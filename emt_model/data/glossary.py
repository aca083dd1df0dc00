"""Glossaries: tables of terms with their translations.

A table has either a column for each language, or the columns `DIRECTED_COLUMNS`.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from emt_model.data.cells import format_cell, normalize_column_name
from emt_model.data.corpus import Direction
from emt_model.data.glossary_table import GlossaryTable
from emt_model.data.parallel import match_language_columns
from emt_model.data.report import IGNORED_INPUT, ValidationReport
from emt_model.data.table import Table, TableSchema
from emt_model.data.table_reader import read_tables
from emt_model.errors import UserError
from emt_model.text.languages import match_language

DIRECTED_COLUMNS = "from", "to", "word", "translation"
CHECKSUM_COLUMN = "checksum"
"""In an exported dictionary. A row whose checksum still matches has not been edited."""
CORRECTION_COLUMN = "corrected_from"
"""The source language of a correction, which supersedes the term's earlier translations."""


@dataclass(frozen=True)
class Glossary:
    """A sequence of tables. A later table overrides an earlier one for the terms that it has."""

    tables: tuple[GlossaryTable, ...] = ()

    def __len__(self) -> int:
        return sum(map(len, self.tables))

    def __bool__(self) -> bool:
        return bool(self.tables)

    def __add__(self, other: "Glossary") -> "Glossary":
        return Glossary(self.tables + other.tables)

    def list_pairs(self, direction: Direction) -> list[tuple[str, str]]:
        """Return the (term, translation) pairs of all tables that apply in `direction`."""
        return [pair for table in self.tables for pair in table.list_pairs(direction)]


def compute_row_checksum(word: str, translation: str) -> str:
    """Return the checksum of an exported row. Its first letter keeps a spreadsheet cell textual."""
    text = f"{word}\t{translation}".casefold()  # A spreadsheet turns true into TRUE.
    return f"c{zlib.crc32(text.encode()):08x}"


def read_glossary(
    paths: Iterable[Path], languages: Sequence[str], report: ValidationReport | None = None
) -> Glossary:
    """Return the glossary in `paths`, with its language codes resolved to `languages`.

    Unreadable rows go to `report`. Without a `report`, they raise `UserError`.
    """
    active_report, schema = report or ValidationReport(), build_glossary_schema(languages)
    glossary_tables = tuple(
        glossary_table
        for path in paths
        if path.stat().st_size
        for table in read_tables(path, schema, active_report)
        if table.row_numbers
        for glossary_table in _convert_table(table, languages, active_report)
        if any(map(any, glossary_table.columns.values()))
    )
    if report is None:
        active_report.raise_on_errors()
    return Glossary(glossary_tables)


def build_glossary_schema(languages: Sequence[str]) -> TableSchema:
    def find_text_columns(names: Sequence[str]) -> list[int]:
        if indices := find_directed_columns(names):
            return indices[2:]
        indices = list(match_language_columns(names, languages))
        return indices if len(indices) > 1 else []

    return TableSchema(
        find_text_columns,
        f"columns for two of the languages {', '.join(languages)}, "
        f"or the columns {', '.join(DIRECTED_COLUMNS)}",
    )


def find_directed_columns(column_names: Sequence[str]) -> list[int]:
    """Return the index of each of `DIRECTED_COLUMNS`, or an empty list if one is missing."""
    names = list(map(normalize_column_name, column_names))
    return list(map(names.index, DIRECTED_COLUMNS)) if set(DIRECTED_COLUMNS) <= set(names) else []


def _convert_table(
    table: Table, languages: Sequence[str], report: ValidationReport
) -> Iterator[GlossaryTable]:
    """Yield the ordinary rows of `table`, then its corrections."""
    names = list(map(normalize_column_name, table.column_names))

    def read_column(name: str) -> list[str]:
        if name not in names:
            return [""] * len(table.row_numbers)
        return _read_cells(table, names.index(name), report)

    resolve_code = cache(partial(_resolve_code, languages=languages))
    correction_codes = read_column(CORRECTION_COLUMN)
    corrections: dict[Direction, dict[str, tuple[str, str]]] = defaultdict(dict)
    if not find_directed_columns(names):
        columns = _read_language_columns(table, languages, report)
        for row, code in enumerate(correction_codes):
            if code and (source := resolve_code(code)) in columns:
                cells = {language: terms[row] for language, terms in columns.items()}
                term = cells.pop(source)
                for target, translation in cells.items():
                    if translation:
                        corrections[Direction(source, target)][term.casefold()] = term, translation
                for terms in columns.values():
                    terms[row] = ""
        yield GlossaryTable(columns)
    else:
        pairs: dict[tuple[Direction, bool], list[tuple[str, str]]] = defaultdict(list)
        code_pairs = list(zip(read_column("from"), read_column("to"), strict=True))
        complete_pairs = set(filter(all, code_pairs))
        default_codes = complete_pairs.pop() if len(complete_pairs) == 1 else ("", "")
        other_columns = map(read_column, ("word", "translation", "confidence", CHECKSUM_COLUMN))
        rows = zip(table.row_numbers, code_pairs, correction_codes, *other_columns, strict=True)
        for number, codes, is_correction, word, translation, confidence, checksum in rows:
            if not (word and translation) or checksum == compute_row_checksum(word, translation):
                continue
            codes = codes if any(codes) else default_codes
            source, target = map(resolve_code, codes)
            if not all(codes) or (source and source == target):
                location = f"{table.name}, {table.row_unit} {number}"
                report.add_row_error(location, "from and to must be two different language codes.")
            elif not (source and target):
                report.warnings[IGNORED_INPUT].append(
                    f"{table.name}: the rows from {codes[0]} to {codes[1]}, since the languages "
                    f"are {', '.join(languages)}"
                )
            elif is_correction:
                corrections[Direction(source, target)][word.casefold()] = word, translation
            else:
                is_exported = bool(confidence) and CHECKSUM_COLUMN not in names
                pairs[Direction(source, target), is_exported].append((word, translation))
        for (direction, is_exported), table_pairs in pairs.items():
            yield _build_directed_table(direction, table_pairs, is_exported)
    for direction, pair_by_term in corrections.items():
        yield _build_directed_table(direction, pair_by_term.values())


def _resolve_code(code: str, languages: Sequence[str]) -> str:
    """Return the one of `languages` that `code` denotes, or an empty string."""
    try:
        return match_language(code, languages) or ""
    except UserError:
        return ""


def _build_directed_table(
    direction: Direction, pairs: Iterable[tuple[str, str]], has_exported_rows: bool = False
) -> GlossaryTable:
    columns = map(list, zip(*pairs, strict=True))
    return GlossaryTable(
        dict(zip(direction, columns, strict=True)), direction.source, has_exported_rows
    )


def _read_language_columns(
    table: Table, languages: Sequence[str], report: ValidationReport
) -> dict[str, list[str]]:
    columns = {}
    for index, language in match_language_columns(table.column_names, languages).items():
        if language in columns:
            raise UserError(f"{table.name} has two columns for {language}. Rename or remove one.")
        columns[language] = _read_cells(table, index, report)
    return columns


def _read_cells(table: Table, column_index: int, report: ValidationReport) -> list[str]:
    """Return a column's cells as text. A workbook stores the words true and false as booleans."""
    cells = []
    for number, cell in zip(table.row_numbers, table.get_column(column_index), strict=True):
        try:
            cells.append(str(cell).lower() if isinstance(cell, bool) else format_cell(cell))
        except UserError as error:
            report.add_row_error(f"{table.name}, {table.row_unit} {number}", error)
            cells.append("")
    return cells
