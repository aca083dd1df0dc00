"""Unicode normalization, with or without a mapping to the offsets of the raw text."""

import html
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import regex

JOINER = "￭"
"""Marks a subword boundary. It is removed from all input, so it cannot occur inside a token."""

_SPACE = rf"[\s\p{{Cc}}\p{{Cs}}\u200b{JOINER}]"
_INVISIBLE = r"[\u00ad\u061c\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
"""Soft hyphens and bidirectional controls. ZWJ and ZWNJ are part of a word's spelling."""
_COMPATIBILITY = (
    r"(?:(?=[\p{L}\p{Nd}])[\p{dt=Wide}\p{dt=Narrow}\p{dt=Font}\p{dt=Initial}\p{dt=Medial}"
    r"\p{dt=Final}\p{dt=Isolated}\ufb00-\ufb06\u0132\u0133][\uff9e\uff9f]?"
    r"|(?<=[Ａ-Ｚａ-ｚ])[！-／：-？]|[\uff61-\uff65])"
)
"""Width variants, ligatures and presentation forms. Full NFKC would also change ² and ½."""
_COMBINING = r"[\p{M}\p{NFC_QC=Maybe}]"
_MAX_MARK_COUNT = 30
"""The limit of Unicode's stream-safe format. Normalizing a longer run takes quadratic time."""
_VARIANT = (
    rf"(?P<space>(?! ){_SPACE})|(?P<invisible>{_INVISIBLE})|(?P<hyphen>[\u2010\u2011])"
    rf"|(?P<compatibility>{_COMPATIBILITY}{_COMBINING}{{0,{_MAX_MARK_COUNT}}})"
    rf"|.{_COMBINING}{{1,{_MAX_MARK_COUNT}}}|\p{{NFC_QC=No}}"
)
_VARIANT_PATTERN = regex.compile(_VARIANT)
_VARIANT_OR_ENTITY_PATTERN = regex.compile(rf"(?P<entity>&#?\w{{1,30}};)|{_VARIANT}")
_PLAIN_PATTERN = regex.compile(r"[ -%'-~\u00c0-\u0131\u0400-\u0482\u4e00-\u9fff。，、]*+")
"""Frequent characters that normalization never changes."""


class Span(NamedTuple):
    """The characters from `start` up to, but excluding, `end`."""

    start: int
    end: int


def normalize_text(text: str, *, decode_entities: bool = False) -> str:
    """Return `text` as one line in NFC, with single spaces and no typographic variants.

    >>> normalize_text(" A ﬁne\\tTas\\xadse&nbsp;&amp; Ｔ２", decode_entities=True)
    'A fine Tasse &amp; T2'
    """
    if not _PLAIN_PATTERN.fullmatch(text):
        pattern = _VARIANT_OR_ENTITY_PATTERN if decode_entities else _VARIANT_PATTERN
        text = pattern.sub(_normalize_match, text)
    return " ".join(text.split())


def find_normalizations(text: str, start: int, end: int) -> Iterator[tuple[Span, str]]:
    """Yield each span of `text[start:end]` that normalization changes, with its replacement."""
    if not _PLAIN_PATTERN.fullmatch(text, start, end):
        for match in _VARIANT_OR_ENTITY_PATTERN.finditer(text, start, end):
            if (replacement := _normalize_match(match)) != match[0]:
                yield Span(*match.span()), replacement


def _normalize_match(match: regex.Match[str]) -> str:
    match match.lastgroup:
        case "space":
            return " "
        case "invisible":
            return ""
        case "hyphen":
            return "-"
        case "compatibility":
            return unicodedata.normalize("NFKC", match[0])
        case "entity":
            decoded = html.unescape(match[0])
            # Decoding &lt;, &gt; or &amp; would turn escaped text into markup.
            if len(decoded) != 1 or decoded in "<>&\ufffc":
                return match[0]
            return _VARIANT_PATTERN.sub(_normalize_match, decoded)
        case _:
            return unicodedata.normalize("NFC", match[0])
