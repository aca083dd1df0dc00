"""A reader for Parquet, including Hugging Face's embedded images and translation columns."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from emt_model.data.json_tables import NESTED_COLUMNS_NAME
from emt_model.data.table import Table
from emt_model.data.text_files import read_bytes, remove_gzip_suffix
from emt_model.errors import UserError

BATCH_ROW_COUNT = 256
"""Bounds the memory that embedded images take."""
_BINARY_TYPE_PATTERN = re.compile(r"binary|tensor|list<\w+: (?:u?int|(?:half)?float|double)")

type ImageWriter = Callable[[bytes, str], str]
"""Stores an embedded image, given its content and original name, and returns its new name."""


def read_parquet_table(path: Path, write_image: ImageWriter | None = None) -> Table:
    """Return the table in `path`. An embedded image becomes the name that `write_image` returns."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    source = path if path == remove_gzip_suffix(path) else io.BytesIO(read_bytes(path))

    @contextmanager
    def open_file() -> Iterator[Any]:
        try:
            with pq.ParquetFile(source, pre_buffer=False) as file:
                yield file
        except (pa.ArrowException, UnicodeDecodeError) as error:
            raise UserError(f"{path} is truncated or is not a Parquet file.") from error

    with open_file() as file:
        row_count, fields = file.metadata.num_rows, list(file.schema_arrow)
    columns: list[tuple[str, str | None]] = []
    for field in fields:
        is_nested = field.name == NESTED_COLUMNS_NAME and pa.types.is_struct(field.type)
        columns += [(field.name, key) for key in (field.type.names if is_nested else [None])]

    def convert_cell(value: Any, key: str | None) -> Any:
        if key and value:
            return value[key]
        if isinstance(value, bytes):
            with suppress(UnicodeDecodeError):  # some writers store text as binary
                return value.decode()
            value = {"bytes": value}
        if not (isinstance(value, dict) and "bytes" in value):
            return value
        name = value.get("path") or ""
        return write_image(value["bytes"], name) if write_image and value["bytes"] else name

    @cache
    def get_column(index: int) -> list[Any]:
        name, key = columns[index]
        with open_file() as file:
            return [
                convert_cell(value, key)
                for batch in file.iter_batches(BATCH_ROW_COUNT, columns=[name])
                for value in batch.column(0).to_pylist()
            ]

    names = [key or name for name, key in columns]
    types = {field.name: str(field.type) for field in fields}
    binary_columns = [
        index for index, (name, _) in enumerate(columns) if _BINARY_TYPE_PATTERN.search(types[name])
    ]
    return Table(
        path, names, range(1, row_count + 1), get_column, "row", binary_columns=binary_columns
    )
