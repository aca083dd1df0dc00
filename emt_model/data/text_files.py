"""Reading of UTF-8 files, which may be compressed with gzip."""

import gzip
import zlib
from pathlib import Path

from emt_model.errors import UserError

MAX_FILE_BYTES = 2 * 10**9
"""After decompression. All of COCO's captions take a twentieth of this."""
CHUNK_BYTES = 1 << 24


def remove_gzip_suffix(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def read_bytes(path: Path) -> bytes:
    """Return the content of `path`, decompressed if its name ends in .gz."""
    chunks, byte_count = [], 0
    try:
        with gzip.open(path) if path != remove_gzip_suffix(path) else path.open("rb") as file:
            while chunk := file.read(CHUNK_BYTES):
                chunks.append(chunk)
                if (byte_count := byte_count + len(chunk)) > MAX_FILE_BYTES:
                    raise UserError(f"{path} holds over {MAX_FILE_BYTES // 10**9} GB. Split it.")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path} is truncated or is not a gzip file.") from error
    return b"".join(chunks)


def decode_text(content: bytes, name: str) -> str:
    """Return the UTF-8 `content` of the file `name`, without a byte-order mark.

    NUL is valid UTF-8, but occurs only in binary files and in UTF-16, so it is refused too.
    """
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line_number = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(
            f"{name}, line {line_number} is not UTF-8. Save the file as UTF-8."
        ) from error
    if (nul_index := text.find("\0")) >= 0:
        line_number = text.count("\n", 0, nul_index) + 1
        raise UserError(
            f"{name}, line {line_number} has a NUL character, as UTF-16 and binary files do. "
            "Save the file as UTF-8."
        )
    return text


def read_text(path: Path) -> str:
    """Return the text of `path`. Raise `UserError` with the first line that is not UTF-8."""
    return decode_text(read_bytes(path), str(path))


def read_lines(path: Path) -> list[str]:
    """Return the lines of `path`, without line endings.

    CR ends a line only in a file that has no LF. A stray CR or U+2028 would otherwise shift the
    alignment of parallel files.
    """
    text = read_text(path)
    lines = text.split("\n" if "\n" in text.removesuffix("\n") else "\r")
    if not lines[-1].rstrip("\n"):
        lines.pop()
    return [line.strip("\r\n") for line in lines]
