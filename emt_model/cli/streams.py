"""Line-oriented input and output in constant memory."""

import codecs
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import IO, cast

from emt_model.errors import UserError
from emt_model.files import write_atomically

MAX_LINE_BYTES = 1_000_000
"""Far above the length of a paragraph. It bounds the memory for input without line breaks."""
READ_BUFFER_BYTES = 1 << 18
"""A few thousand sentences, which is enough to form batches of similar length."""
STANDARD_STREAM = Path("-")

type HeadCheck = Callable[[bytes, str], None]
"""Receives the first bytes and the name of a stream, and raises `UserError` to refuse it."""


def read_line_blocks(
    paths: list[Path], prompt: str = "", check_head: HeadCheck | None = None
) -> Iterator[list[str]]:
    """Yield the lines of `paths` in blocks, each with the lines that are available at once.

    The path `-` selects standard input. `prompt` is printed if that is a terminal. A line ends at
    LF, CR LF or CR.
    """
    for path in paths:
        if path != STANDARD_STREAM:
            with path.open("rb") as file:
                yield from _read_stream(file, str(path), check_head)
        elif sys.stdin.isatty():
            yield from _read_terminal(prompt)
        else:
            stream = cast(io.BufferedReader, sys.stdin.buffer)
            yield from _read_stream(stream, "standard input", check_head)


def read_bytes(path: Path, max_byte_count: int) -> bytes:
    """Return at most `max_byte_count` bytes of `path`. The path `-` selects standard input."""
    with nullcontext(sys.stdin.buffer) if path == STANDARD_STREAM else path.open("rb") as stream:
        return stream.read(max_byte_count)


def _read_stream(
    stream: io.BufferedReader, stream_name: str, check_head: HeadCheck | None
) -> Iterator[list[str]]:
    line_count, partial_line, previous_block = 0, b"", b""
    while True:
        block = stream.read1(READ_BUFFER_BYTES)
        if check_head and not previous_block:
            check_head(block, stream_name)
        is_split_line_break = previous_block.endswith(b"\r") and block.startswith(b"\n")
        lines = (partial_line + block[is_split_line_break:]).splitlines()
        is_incomplete = bool(block) and not block.endswith((b"\n", b"\r"))
        partial_line = lines.pop() if is_incomplete and len(lines[-1]) <= MAX_LINE_BYTES else b""
        if lines:
            yield [
                _decode_line(line, f"{stream_name}, line {line_number}")
                for line_number, line in enumerate(lines, line_count + 1)
            ]
        if not block:
            return
        line_count, previous_block = line_count + len(lines), block


def _read_terminal(prompt: str) -> Iterator[list[str]]:
    print("Type a sentence and press Enter. Press Ctrl-D to exit.", file=sys.stderr)
    while True:
        print(prompt, end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.buffer.readline()):
            print(file=sys.stderr)
            return
        yield [_decode_line(line.removesuffix(b"\n"), "the input line")]


def _decode_line(line: bytes, location: str) -> str:
    """Return `line` as text. `location` identifies it in an error message."""
    if len(line) > MAX_LINE_BYTES:
        raise UserError(f"{location} is longer than {MAX_LINE_BYTES:,} bytes.")
    try:
        return line.decode("utf-8-sig").removesuffix("\r")
    except UnicodeDecodeError as error:
        raise UserError(f"{location} is not UTF-8 text. Save it as UTF-8.") from error


def check_output_path(path: Path | None, input_paths: Iterable[Path | None]) -> None:
    """Raise `UserError` if writing to `path` would replace one of `input_paths`."""
    if path is None or path == STANDARD_STREAM or not path.exists():
        return
    for input_path in filter(None, input_paths):
        with suppress(OSError):  # A missing input is reported when it is read.
            is_standard_input = input_path == STANDARD_STREAM
            status = os.fstat(sys.stdin.fileno()) if is_standard_input else input_path.stat()
            if os.path.samestat(status, path.stat()):
                raise UserError(f"{path} is also an input. Specify another file for the output.")


@contextmanager
def open_output(path: Path | None) -> Iterator[IO[bytes]]:
    """Yield a stream to `path`, or to standard output if `path` is None or `-`.

    The file is replaced atomically on success.
    """
    if path and path != STANDARD_STREAM:
        if path.exists() and not path.is_file():
            raise UserError(f"{path} is not a regular file. Specify a file for the output.")
        with write_atomically(path.resolve()) as temporary_path, temporary_path.open("wb") as file:
            yield file
        return
    try:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        # The reader closed the pipe. Redirect the stream, or the flush at exit would fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def open_line_writer(
    path: Path | None, *, byte_order_mark: bool = False
) -> Iterator[Callable[[Iterable[str]], None]]:
    """Yield a function that writes UTF-8 lines to `open_output(path)`.

    `byte_order_mark` applies only to a file.
    """
    with open_output(path) as stream:
        if byte_order_mark and stream is not sys.stdout.buffer:
            stream.write(codecs.BOM_UTF8)
        yield partial(_write_lines, stream)


def _write_lines(stream: IO[bytes], lines: Iterable[str]) -> None:
    stream.write("".join(f"{line}\n" for line in lines).encode())
    stream.flush()
