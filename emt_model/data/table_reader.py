"""The one entry point for reading a table in any supported format."""

from pathlib import Path

from emt_model.data.delimited import read_delimited_table
from emt_model.data.json_tables import read_json_lines_table, read_json_table
from emt_model.data.parquet_tables import ImageWriter, read_parquet_table
from emt_model.data.report import ValidationReport
from emt_model.data.table import Table, TableSchema, format_column_names
from emt_model.data.text_files import remove_gzip_suffix
from emt_model.data.workbooks import read_workbook_tables
from emt_model.errors import UserError

DELIMITED_SUFFIXES = ".csv", ".tsv", ".tab", ".txt"
JSON_LINES_SUFFIXES = ".jsonl", ".ndjson"
WORKBOOK_SUFFIXES = ".xlsx", ".xlsm", ".xls", ".ods"
TABLE_SUFFIXES = *DELIMITED_SUFFIXES, *JSON_LINES_SUFFIXES, ".json", ".parquet", *WORKBOOK_SUFFIXES


def get_format_suffix(path: Path) -> str:
    """Return the lowercase extension of `path`, ignoring a final .gz."""
    return remove_gzip_suffix(path).suffix.lower()


def read_tables(
    path: Path,
    schema: TableSchema,
    report: ValidationReport,
    write_image: ImageWriter | None = None,
) -> list[Table]:
    """Return the tables in `path`: one, or one for each sheet of a workbook.

    Unreadable rows and ignored sheets go to `report`. Raise `UserError` if the whole file is
    unreadable or lacks the columns of `schema`.
    """
    if (suffix := get_format_suffix(path)) not in TABLE_SUFFIXES or path.is_dir():
        raise UserError(f"{path} must be a file that ends in one of {', '.join(TABLE_SUFFIXES)}.")
    if suffix in WORKBOOK_SUFFIXES:
        return read_workbook_tables(path, schema, report)
    if suffix in DELIMITED_SUFFIXES:
        table = read_delimited_table(path, schema, report)
    elif suffix in JSON_LINES_SUFFIXES:
        table = read_json_lines_table(path, report)
    elif suffix == ".json":
        table = read_json_table(path, report)
    else:
        table = read_parquet_table(path, write_image)
    if table.column_names and not schema.find_text_columns(table.column_names):
        raise UserError(
            f"{path} must have {schema.description}, "
            f"but has {format_column_names(table.column_names)}."
        )
    return [table]
