"""The CSV file of collected captions. A write is durable when it returns."""

import csv
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from emt_model.data.spreadsheet_cells import escape_formula, unescape_formula
from emt_model.errors import UserError
from emt_model.files import is_writable, write_atomically
from emt_model.server.access import get_sidecar_path

type Row = dict[str, str]

REQUIRED_COLUMNS = "image", "lang", "caption"
COLUMNS = (*REQUIRED_COLUMNS, "speaker", "created_at")
ENCODING = "utf-8-sig"
"""Excel reads a CSV file as UTF-8 only if it starts with a byte order mark."""


@contextmanager
def open_caption_file(path: Path) -> Iterator["CaptionFile"]:
    """Yield the file `path`, created if necessary, and exclude other processes from it."""
    if path.suffix.lower() != ".csv":
        raise UserError(f"The output {path} must have the extension .csv.")
    if path.exists() and not is_writable(path):
        raise UserError(f"{path} is read-only.")
    lock = FileLock(get_sidecar_path(path, "lock"), blocking=False)
    try:
        lock.acquire()
    except Timeout as error:
        raise UserError(f"Another emt collect writes to {path}. Use another file.") from error
    try:
        yield CaptionFile(path.resolve())
    finally:
        lock.release()


class CaptionFile:
    """A captions table that is opened again for each write. Not thread-safe."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._read_header()

    def read_rows(self) -> list[Row]:
        """Return the rows, with unescaped cells and every one of `COLUMNS`."""
        header = self._read_header()
        return [
            dict.fromkeys(COLUMNS, "")
            | dict(zip(header, map(unescape_formula, cells), strict=False))
            for cells in list(self._iterate_records())[1:]
        ]

    def append_row(self, row: Row) -> None:
        """Append the cells of `row` for which the file has a column."""
        content = _format_records(
            [[escape_formula(row.get(name, "")) for name in self._read_header()]]
        )
        with self.path.open("rb+", buffering=0) as file:
            size = file.seek(-1, os.SEEK_END) + 1
            data = (b"" if file.read(1) == b"\n" else b"\r\n") + content.encode()
            try:
                while data:  # only a full disk causes a short write, and then the next one raises
                    data = data[file.write(data) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(size)
                raise

    def replace_caption(self, row: Row) -> None:
        """Set the caption of the last row with the image, language and speaker of `row`.

        Append `row` if there is none.
        """
        key_columns = "image", "lang", "speaker"
        for index, old_row in reversed(list(enumerate(self.read_rows(), 1))):
            if all(old_row[name] == row[name] for name in key_columns):
                records = list(self._iterate_records())
                records[index][self._read_header().index("caption")] = escape_formula(
                    row["caption"]
                )
                return self._write_records(records)
        return self.append_row(row)

    def _read_header(self) -> list[str]:
        """Return the column names, after creating the file if it is missing or empty."""
        if not self.path.exists() or not self.path.stat().st_size:
            self._write_records([COLUMNS])
        header = [name.strip().lower() for name in next(self._iterate_records(), [])]
        if not set(REQUIRED_COLUMNS) <= set(header):
            raise UserError(
                f"{self.path} exists, but does not start with the comma-separated columns "
                f"{', '.join(REQUIRED_COLUMNS)}. Use another output, and pass this as --reference."
            )
        return header

    def _iterate_records(self) -> Iterator[list[str]]:
        with self.path.open(encoding=ENCODING, newline="") as file:
            reader = csv.reader(file, strict=True)
            try:
                yield from filter(None, reader)
            except csv.Error as error:
                raise UserError(f"{self.path}, line {reader.line_num}: {error}.") from error
            except UnicodeDecodeError as error:
                raise UserError(f"{self.path} is not UTF-8. Save it as CSV UTF-8.") from error

    def _write_records(self, records: Iterable[Iterable[str]]) -> None:
        with write_atomically(self.path) as temporary_path, temporary_path.open("wb") as file:
            file.write(_format_records(records).encode(ENCODING))
            file.flush()
            os.fsync(file.fileno())


def _format_records(records: Iterable[Iterable[str]]) -> str:
    """Quote every cell, since a spreadsheet may also split cells at semicolons."""
    buffer = io.StringIO()
    csv.writer(buffer, quoting=csv.QUOTE_ALL).writerows(records)
    return buffer.getvalue()
