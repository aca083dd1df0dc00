"""The entries of a gettext catalog, with their positions in the source."""

import re
from dataclasses import dataclass
from typing import Any

from babel.messages.catalog import Catalog, Message
from babel.messages.pofile import PoFileError, PoFileParser

from emt_model.errors import UserError

MAX_PLURAL_FORMS = 10
"""No language has more than six."""
_STRING_LINE_PATTERN = re.compile(r'(?:(msg\w+(?:\[\d{1,2}\])?) +)?"(?:[^"\\]|\\.)*+"')


@dataclass(frozen=True)
class Entry:
    """A message, and the indices of the lines from its first `msgstr` to the end of its last."""

    message: Message
    msgstr_indices: range
    flags: frozenset[str]
    """The flags as written. Babel also infers those of `message` from its text."""

    @property
    def is_header(self) -> bool:
        return self.message.id == "" and self.message.context is None

    @property
    def is_translated(self) -> bool:
        return any(self.message.string or "")


class _MessageList(Catalog):
    """Collects messages as they are parsed, without merging them or interpreting the header."""

    def __init__(self) -> None:
        super().__init__()
        self.messages: list[Message] = []

    @property
    def num_plurals(self) -> int:
        return MAX_PLURAL_FORMS

    def __setitem__(self, message_id: Any, message: Message) -> None:
        self.messages.append(message)


def read_entries(lines: list[str], file_name: str) -> list[Entry]:
    """Return the entries in `lines` that are not obsolete. Raise `UserError` for invalid syntax."""
    keywords = [_get_keyword(line, f"{file_name}, line {n}") for n, line in enumerate(lines, 1)]
    catalog = _MessageList()
    try:
        PoFileParser(catalog, ignore_obsolete=True, abort_invalid=True).parse(lines)
    except PoFileError as error:
        cause = str(error).rpartition(" on ")[0]
        raise UserError(f"{file_name}, line {error.lineno + 1}: {cause}.") from error
    entries: list[Entry] = []
    for message in catalog.messages:
        msgstr_indices: list[int] = []
        for index in range(message.lineno or 0, len(lines)):
            keyword = keywords[index]
            if keyword in ("msgid", "msgctxt"):
                break
            if keyword is not None and (msgstr_indices or keyword.startswith("msgstr")):
                msgstr_indices.append(index)
        if msgstr_indices:
            indices = range(msgstr_indices[0], msgstr_indices[-1] + 1)
            comments = lines[entries[-1].msgstr_indices.stop if entries else 0 : indices.start]
            flag_lines = "".join(line for line in comments if line.startswith("#,"))
            entries.append(Entry(message, indices, frozenset(re.findall(r"[\w-]+", flag_lines))))
    return entries


def _get_keyword(line: str, location: str) -> str | None:
    """Return the keyword of `line`: empty for a continued string, and None for a comment."""
    if not (line := line.strip()) or line.startswith("#"):
        return None
    if not (match := _STRING_LINE_PATTERN.fullmatch(line)):  # Babel does not check the quotes.
        raise UserError(f"{location}: {line[:80]!r} is not a keyword with a quoted string.")
    return match[1] or ""
