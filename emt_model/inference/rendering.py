"""Conversion of a segment's target words to text, with case, spacing, markers and final mark."""

from collections import defaultdict
from typing import NamedTuple

from emt_model.inference.confidence import CERTAIN, Assessment
from emt_model.inference.target_words import TargetWord
from emt_model.text.language_profile import LanguageProfile
from emt_model.text.letter_case import capitalize_word, convert_to_uppercase
from emt_model.text.markers import Marker
from emt_model.text.normalization import Span
from emt_model.text.projection import project_markers
from emt_model.text.punctuation import convert_final_mark, is_full_stop
from emt_model.text.segments import Segment
from emt_model.text.token_spans import compute_separators
from emt_model.text.tokenizers import SPACE_TOKEN

_PROTECTED_STAND_IN = "0"
"""Takes the position of a protected word, which the detokenizer must not alter."""


class RenderedSegment(NamedTuple):
    text: str
    score: float
    words: list[TargetWord]
    """With the final mark, which is aligned to the index after the segment's last word."""
    spans: list[Span]
    """Of each of `words` in `text`."""
    assessment: Assessment = CERTAIN


def render_segment(
    words: list[TargetWord], score: float, segment: Segment, raw_text: str, target: LanguageProfile
) -> RenderedSegment:
    """Return the text of `words`, the translation of `segment` of `raw_text`."""
    surfaces = _restore_case(words, segment, target)
    separators = _compute_separators(words, segment, target)
    mark = segment.final_mark and convert_final_mark(
        segment.final_mark.text, surfaces[-1], target.language, target.full_stop
    )
    if mark:
        words = [*words, TargetWord(mark.strip(), len(segment.words))]
        # An abbreviation's period also ends the sentence.
        if mark == "." and words[-2].copy_text is None:
            surfaces[-1] = surfaces[-1].removesuffix(".")
        surfaces.append(mark.strip())
        separators.append(" " * mark.startswith(" "))
    markers_by_boundary = defaultdict[int, list[Marker]](list)
    if segment.markers:
        alignment = [word.source_index for word in words]
        for boundary, marker in project_markers(
            segment.markers, alignment, len(segment.words), bool(mark)
        ):
            if marker.span.start < marker.span.end:
                markers_by_boundary[boundary].append(marker)
    pieces, spans, length = [], [], 0
    for boundary, (separator, surface) in enumerate(
        zip([*separators, ""], [*surfaces, ""], strict=True)
    ):
        if boundary in markers_by_boundary:
            separator = _join_markers(markers_by_boundary[boundary], separator, boundary, raw_text)
        pieces += [separator, surface]
        length += len(separator) + len(surface)
        spans.append(Span(length - len(surface), length))
    return RenderedSegment("".join(pieces), score, words, spans[:-1])


def render_caption(tokens: list[str], profile: LanguageProfile) -> str:
    """Return the text of the generated sentence `tokens`."""
    separators = compute_separators(tokens, profile.tokenizer)
    surfaces = [_get_surface(token, profile) for token in tokens]
    text = "".join(map(str.__add__, separators, surfaces))
    return capitalize_word(text, profile.language)


def _get_surface(token: str, profile: LanguageProfile) -> str:
    return " " if token == SPACE_TOKEN else profile.restore_case(token)


def _restore_case(words: list[TargetWord], segment: Segment, target: LanguageProfile) -> list[str]:
    """Return the text of each of `words`. A word that was copied keeps its spelling."""
    source_texts = {word.token: word.text for word in segment.words if word.text}
    surfaces, is_initial = [], segment.letter_case == "sentence"
    for token, source_index, _, copy_text, _, term_text in words:
        if copy_text is not None:
            surface = copy_text
        elif term_text is not None:
            surface = term_text
        elif token in source_texts and token not in target.forms and token not in target.counts:
            is_aligned = source_index >= 0 and segment.words[source_index].token == token
            surface = (is_aligned and segment.words[source_index].text) or source_texts[token]
        else:
            surface = _get_surface(token, target)
        if copy_text is None and segment.letter_case == "upper":
            surface = convert_to_uppercase(surface, target.language)
        elif copy_text is None and is_initial and surface.split(" ")[0].islower():
            surface = capitalize_word(surface, target.language)
        surfaces.append(surface)
        is_initial = is_full_stop(token)
    return surfaces


def _compute_separators(
    words: list[TargetWord], segment: Segment, target: LanguageProfile
) -> list[str]:
    """Return the text before each of `words`. Copies that touch in the source still touch."""
    tokens = list(map(_get_spacing_token, words))
    separators = compute_separators(tokens, target.tokenizer)
    for position in range(1, len(words)):
        previous, word = words[position - 1], words[position]
        if (
            previous.copy_text or word.copy_text
        ) and 0 < word.source_index == previous.source_index + 1:
            first, second = segment.words[previous.source_index : word.source_index + 1]
            if (first.token, second.token) == (previous.token, word.token):
                separators[position] = " " * (first.span.end < second.span.start)
    return separators


def _get_spacing_token(word: TargetWord) -> str:
    """Return a token that the detokenizer spaces like `word`, and does not alter."""
    if word.term_text is not None:
        return "".join(filter(str.isalnum, word.term_text.lower())) or _PROTECTED_STAND_IN
    return word.token if word.copy_text is None else _PROTECTED_STAND_IN


def _join_markers(markers: list[Marker], separator: str, boundary: int, raw_text: str) -> str:
    """Return the text between two words: `markers`, with `separator` after the closing ones."""

    def has_space_before(marker: Marker) -> bool:
        return raw_text[marker.span.start - 1 : marker.span.start].isspace()

    def is_prefix(marker: Marker) -> bool:
        next_character = raw_text[marker.span.end : marker.span.end + 1]
        return marker.role == "open" or (has_space_before(marker) and next_character.isalnum())

    split_index = 0
    if boundary:
        split_index = max((i for i, m in enumerate(markers, 1) if m.role == "close"), default=0)
        while split_index < len(markers) and not is_prefix(markers[split_index]):
            split_index += 1
    pieces = []
    for index, marker in enumerate(markers):
        text = raw_text[marker.span.start : marker.span.end]
        if marker.role == "void" and index < split_index:
            text = " " * has_space_before(marker) + text
        elif marker.role == "void":
            text += " " * raw_text[marker.span.end : marker.span.end + 1].isspace()
        pieces.append(text)
    pieces.insert(split_index, separator)
    return "".join(pieces)
