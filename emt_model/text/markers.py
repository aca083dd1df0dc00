"""Markers: tags, quotation marks and brackets, which bypass the model and are projected."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import regex

from emt_model.text.apostrophes import find_single_quotations
from emt_model.text.normalization import Span
from emt_model.text.scripts import SPACED_WORD_CHARACTER

type MarkerRole = Literal["open", "close", "void"]

_TAG_NAME_PATTERN = regex.compile(r"</?([\w:.-]*)")
_VOID_ELEMENTS = frozenset({"", "img", "input", "link", "meta", "wbr"})
_DELIMITER_PATTERN = regex.compile(
    rf"[“”„«»‹›]|(?!‚)[\p{{Ps}}\p{{Pe}}]|\"(?:(?<!{SPACED_WORD_CHARACTER}.)|(?!\p{{L}})|(?=\p{{Han}}))"
    r"|\*++(?:(?<![\s*]\*+|^\*+)(?!\w)|(?<!\w\*+)(?=\S))"
)
_CLOSING_QUOTES = {
    "„": '“”"',
    "“": '”"',
    '"': '"”',
    "”": "”",
    "«": "»",
    "»": "«»",
    "‹": "›",
    "›": "‹",
}
_is_opening_bracket = regex.compile(r"\p{Ps}").match
_is_closing_bracket = regex.compile(r"\p{Pe}").match


class Marker(NamedTuple):
    role: MarkerRole
    name: str
    """`<name` for a tag, and an empty string for any other marker."""
    span: Span
    """In the raw text."""
    position: int
    """An offset in the masked text. In a segment, the number of words before the marker."""


def build_tag_marker(raw_text: str, span: Span, position: int) -> Marker:
    """Return the marker of the tag at `span` of `raw_text`."""
    tag = raw_text[span.start : span.end]
    name = match[1].lower() if (match := _TAG_NAME_PATTERN.match(tag)) else ""
    role: MarkerRole = "close" if tag.startswith("</") else "open"
    if tag.endswith("/>") or name in _VOID_ELEMENTS:
        role = "void"
    return Marker(role, f"<{name}", span, position)


def find_delimiters(sentence: str) -> Iterator[tuple[MarkerRole, Span]]:
    """Yield the role and span of each quotation mark, bracket and emphasis mark of `sentence`.

    The span of a guillemet includes the space on its inner side.
    """
    for opening_index, closing_index in find_single_quotations(sentence):
        yield "open", Span(opening_index, opening_index + 1)
        yield "close", Span(closing_index, closing_index + 1)
    open_delimiters: list[str] = []
    previous_end = 0
    for match in _DELIMITER_PATTERN.finditer(sentence):
        delimiter, (start, end) = match[0], match.span()
        innermost = open_delimiters[-1] if open_delimiters else None
        if _is_opening_bracket(delimiter) or (delimiter == "«" and innermost != "»"):
            is_opening = True
        elif _is_closing_bracket(delimiter) or (
            innermost and delimiter in _CLOSING_QUOTES.get(innermost, innermost)
        ):
            is_opening = False
        else:
            is_opening = regex.match(r"[\w\ufffc\p{Ps}¿¡'‘*]", sentence[end : end + 1]) is not None
        if is_opening:
            open_delimiters.append(delimiter)
            end += delimiter == "«" and sentence.startswith(" ", end)
        else:
            del open_delimiters[-1:]
            start -= delimiter == "»" and start > previous_end and sentence[start - 1] == " "
        previous_end = end
        yield ("open" if is_opening else "close"), Span(start, end)
