"""Excel workbooks. The translations are inserted into each worksheet's source as new cells."""

from collections.abc import Iterator
from dataclasses import dataclass

from emt_model.data.table import MAX_TITLE_ROW_COUNT
from emt_model.errors import UserError
from emt_model.inference.documents.columns import (
    build_column_error,
    build_column_names,
    find_named_columns,
    find_numbered_columns,
)
from emt_model.inference.documents.office_package import OfficePackage
from emt_model.inference.documents.plain_text import translate_strings
from emt_model.inference.documents.request import DocumentRequest
from emt_model.inference.documents.xlsx_worksheet import (
    MAX_COLUMN_COUNT,
    Row,
    Worksheet,
    read_shared_strings,
)

MAX_CELL_CHARACTERS = 32_767
"""Excel's limit. It reports a workbook with a longer cell as damaged."""


@dataclass(frozen=True)
class _Selection:
    """The columns to translate in the `rows` of a worksheet. `header` is None if it has none."""

    worksheet: Worksheet
    column_indices: list[int]
    header: Row | None
    rows: list[Row]


def translate_archive(content: bytes, request: DocumentRequest) -> bytes:
    package = OfficePackage(content, request)
    shared_strings = read_shared_strings(package)
    worksheets = [
        Worksheet(package, name, shared_strings, request.file_name)
        for name in package.find_parts(["worksheet"], is_required=True)
    ]
    selections = list(_select_by_name(worksheets, request)) or [
        _Selection(worksheet, column_indices, None, worksheet.rows)
        for worksheet in worksheets
        if (column_indices := find_numbered_columns(worksheet.column_count, request))
    ]
    if not selections:
        rows = [row for worksheet in worksheets for row in worksheet.rows[:MAX_TITLE_ROW_COUNT]]
        names = max((row.get_texts() for row in rows), key=_count_names, default=[])
        raise build_column_error(names, request)
    sources = [
        row.get_text(index)
        for selection in selections
        for row in selection.rows
        for index in selection.column_indices
    ]
    translations = iter(translate_strings(sources, request.translate))
    return package.replace_parts(
        {
            selection.worksheet.part_name: _append_columns(selection, translations, request)
            for selection in selections
        }
    )


def _count_names(names: list[str]) -> int:
    return sum(map(bool, names))


def _select_by_name(worksheets: list[Worksheet], request: DocumentRequest) -> Iterator[_Selection]:
    for worksheet in worksheets:
        for index, row in enumerate(worksheet.rows[:MAX_TITLE_ROW_COUNT]):
            if column_indices := find_named_columns(row.get_texts(), request):
                yield _Selection(worksheet, column_indices, row, worksheet.rows[index + 1 :])
                break
            if not request.columns and _count_names(row.get_texts()) > 1:
                break  # In a later row, a language code is a value and not a column name.


def _append_columns(
    selection: _Selection, translations: Iterator[str], request: DocumentRequest
) -> bytes:
    worksheet, column_indices = selection.worksheet, selection.column_indices
    location = f"{request.file_name}, part {worksheet.part_name}"
    if worksheet.first_free_column + len(column_indices) > MAX_COLUMN_COUNT:
        raise UserError(f"{location} has no free column among Excel's {MAX_COLUMN_COUNT:,}.")
    new_cells = [(row, [next(translations) for _ in column_indices]) for row in selection.rows]
    if header := selection.header:
        new_cells.append((header, build_column_names(header.get_texts(), column_indices, request)))
    for row, texts in new_cells:
        if any(len(text) > MAX_CELL_CHARACTERS for text in texts):
            raise UserError(
                f"{location}, row {row.number}: the translation is longer than Excel's limit of "
                f"{MAX_CELL_CHARACTERS:,} characters. Split the cell."
            )
    return worksheet.append_cells(new_cells, column_indices)
