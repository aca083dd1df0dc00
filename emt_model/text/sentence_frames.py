"""Separation of a sentence's words from its delimiters and its leading and final punctuation."""

from typing import NamedTuple

import regex

from emt_model.text.markers import Marker, MarkerRole, find_delimiters
from emt_model.text.masking import MASK, MaskedText
from emt_model.text.normalization import Span
from emt_model.text.punctuation import is_final_punctuation

_PLAIN_SENTENCE_PATTERN = regex.compile(r"(\w(?:[\w ,，、-]*\w)?)([.。])?")
_DETERMINER_PATTERN = regex.compile(r"(?r)(?:^\w{1,5}|\b\w{1,2}) ")
"""A short first word or a very short word, after which an emoji is likely to replace a noun."""
_MASK_PATTERN = regex.compile(MASK)
_is_leading_punctuation = regex.compile(r"(?!['‘’])[\p{P}\p{Sm}]").match
_INVERTED_MARKS = "¿¡"


class SentenceFrame(NamedTuple):
    body: str
    """The sentence, with spaces in place of the markers and the final mark."""
    markers: list[Marker]
    final_mark: Span | None
    """In the masked text."""


def extract_frame(masked: MaskedText, sentence: Span) -> SentenceFrame:
    """Return the frame of the span `sentence` of `masked.text`.

    An emoji is a marker, unless it stands for a word, as in "a 🐕 runs".
    """
    text, offset = masked.text[sentence.start : sentence.end], sentence.start
    if match := _PLAIN_SENTENCE_PATTERN.fullmatch(text):
        return SentenceFrame(
            match[1], [], Span(sentence.end - 1, sentence.end) if match[2] else None
        )
    characters, markers = list(text), []

    def remove_span(start: int, end: int, role: MarkerRole | None) -> None:
        characters[start:end] = " " * (end - start)
        if role:
            raw_span = masked.get_raw_span(offset + start, offset + end)
            markers.append(Marker(role, "", raw_span, offset + start))

    def is_emoji(index: int) -> bool:
        return characters[index] == MASK and masked.span_types[offset + index] == "emoji"

    for role, span in find_delimiters(text):
        # A tag between a guillemet and its inner space must not become part of the guillemet.
        if masked.tags and span.end - span.start > 1 and text[span.start : span.end].strip("*"):
            span = (
                Span(span.start, span.start + 1) if role == "open" else Span(span.end - 1, span.end)
            )
        remove_span(*span, role)
    for index, character in enumerate(characters):
        if character in _INVERTED_MARKS:
            remove_span(index, index + 1, None)
        elif is_emoji(index) or _is_leading_punctuation(character):
            remove_span(index, index + 1, "void")
        elif character != " ":
            break
    mark_indices = []
    for index in reversed(range(len(characters))):
        if is_emoji(index):
            remove_span(index, index + 1, "void")
        elif is_final_punctuation(characters[index]):
            mark_indices.append(index)
        elif characters[index] != " ":
            break
    for match in _MASK_PATTERN.finditer(text):
        if is_emoji(match.start()) and not _DETERMINER_PATTERN.match(text, 0, match.start()):
            remove_span(match.start(), match.end(), "void")
    if not mark_indices:
        return SentenceFrame("".join(characters), markers, None)
    # The first run of marks is the final mark. In `"Stop!".` the period is a marker.
    mark_start = mark_end = mark_indices[-1]
    for index in reversed(mark_indices):
        is_in_first_run = index == mark_end
        mark_end += is_in_first_run
        remove_span(index, index + 1, None if is_in_first_run else "void")
    return SentenceFrame("".join(characters), markers, Span(offset + mark_start, offset + mark_end))
