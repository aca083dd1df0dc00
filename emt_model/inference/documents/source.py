"""Access to a document's source by position."""

import io
from collections.abc import Iterable

type Edit[Source] = tuple[int, int, Source]
"""The start and the end of a range of the source, and its replacement."""


def split_lines(text: str) -> list[str]:
    """Return the lines of `text` with their line endings, which may be LF, CRLF or CR."""
    return list(io.StringIO(text, newline=""))


def split_line_ending(line: str) -> tuple[str, str]:
    """Return `line` without its line ending, and the line ending."""
    content = line.rstrip("\r\n")
    return content, line[len(content) :]


def apply_edits[Source: (str, bytes)](source: Source, edits: Iterable[Edit[Source]]) -> Source:
    """Return `source` with `edits` applied. Their ranges must not overlap.

    >>> apply_edits("a dog runs", [(6, 10, "rennt"), (2, 5, "Hund")])
    'a Hund rennt'
    """
    parts: list[Source] = []
    position = 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        parts += [source[position:start], replacement]
        position = end
    parts.append(source[position:])
    return source[:0].join(parts)
