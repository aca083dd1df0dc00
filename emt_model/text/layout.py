"""Separation of the text to translate from its layout: lines, cells, indentation and markers."""

from collections.abc import Iterator

import regex

from emt_model.text.normalization import Span

_BLOCK_ELEMENTS = (
    "blockquote|body|br|dd|div|dl|dt|figcaption|h[1-6]|head|hr|html|li|ol|p|section|table|tbody"
    "|td|th|thead|title|tr|ul"
)
_SEPARATOR_PATTERN = regex.compile(
    rf"[\r\n\t\u2029]|\|(?:(?<!\S.)|(?!\S))|</?(?i:{_BLOCK_ELEMENTS})(?:[ /][^<>]*+)?>"
)
_LIST_MARKER = (
    r"[-*+>•‣◦▪●○■□·–—→]++|#{1,6}|\[[ xX]\]"
    r"|\(?(?:\d{1,3}(?:\.\d{1,3}){0,5}|[a-zA-Z]|[ivx]{2,4}|[IVX]{2,4})[.)]"
)
_PREFIX_PATTERN = regex.compile(rf"[\s\ufeff]*+(?:(?:{_LIST_MARKER})\s++|\d{{1,3}}[、）]|・)*+")


def find_text_blocks(text: str) -> Iterator[Span]:
    """Yield the spans of `text` that are translated independently. The remainder is layout.

    >>> text = "  1. A dog.\\tA cat \\n\\n## Birds"
    >>> [text[start:end] for start, end in find_text_blocks(text)]
    ['A dog.', 'A cat', 'Birds']
    """
    separators = [match.span() for match in _SEPARATOR_PATTERN.finditer(text)]
    start = 0
    for end, next_start in [*separators, (len(text), len(text))]:
        if prefix := _PREFIX_PATTERN.match(text, start, end):
            start = prefix.end()
        if length := len(text[start:end].rstrip()):
            yield Span(start, start + length)
        start = next_start
