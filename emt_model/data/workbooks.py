"""A reader for Excel and OpenDocument workbooks. Formulas yield their stored values."""

import io
import zipfile
from pathlib import Path
from typing import Any

from emt_model.data.report import IGNORED_INPUT, ValidationReport
from emt_model.data.table import MAX_TITLE_ROW_COUNT, Table, TableSchema, build_grid_table
from emt_model.data.text_files import MAX_FILE_BYTES, read_bytes, remove_gzip_suffix
from emt_model.errors import UserError


def read_workbook_tables(path: Path, schema: TableSchema, report: ValidationReport) -> list[Table]:
    """Return a table for each visible sheet that has a header of `schema`."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    content, tables = io.BytesIO(read_bytes(path)), []
    is_excel = remove_gzip_suffix(path).suffix.lower() != ".ods"  # calamine has no ODS merges
    try:
        _check_unpacked_size(path, content)
        workbook = CalamineWorkbook.from_filelike(content)
        for sheet in workbook.sheets_metadata:
            if sheet.visible != SheetVisibleEnum.Visible:
                report.warnings[IGNORED_INPUT].append(f"{path}: the hidden sheet {sheet.name}")
                continue
            rows = _read_rows(
                workbook.get_sheet_by_name(sheet.name, load_merged_cells=is_excel), is_excel
            )
            if table := _find_table(path, sheet.name, rows, schema):
                tables.append(table)
            elif rows:
                report.warnings[IGNORED_INPUT].append(
                    f"{path}: the sheet {sheet.name}, which has no header with {schema.description}"
                )
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(f"{path} cannot be read as a workbook ({error}).") from error
    if not tables:
        raise UserError(f"{path} has no sheet with {schema.description}.")
    return tables


def _check_unpacked_size(path: Path, content: io.BytesIO) -> None:
    if zipfile.is_zipfile(content):
        with zipfile.ZipFile(content) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
                raise UserError(f"{path} holds over {MAX_FILE_BYTES // 10**9} GB. Split it.")
    content.seek(0)


def _read_rows(sheet: Any, has_merged_cells: bool) -> list[list[Any]]:
    """Return the cells from A1 on. Cells that are merged vertically all get the merged value."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    merged_ranges = sheet.merged_cell_ranges if has_merged_cells else None
    for (first_row, column), (last_row, _) in merged_ranges or []:
        for cells in rows[first_row + 1 : last_row + 1]:
            cells[column : column + 1] = rows[first_row][column : column + 1]
    return rows


def _find_table(
    path: Path, sheet_name: str, rows: list[list[Any]], schema: TableSchema
) -> Table | None:
    for header_index, cells in enumerate(rows[:MAX_TITLE_ROW_COUNT]):
        if schema.find_text_columns(names := [str(cell).strip() for cell in cells]):
            body = (
                (row_number, row)
                for row_number, row in enumerate(rows[header_index + 1 :], header_index + 2)
                if any(str(cell).strip() for cell in row)
            )
            return build_grid_table(path, names, body, "row", sheet_name)
    return None
