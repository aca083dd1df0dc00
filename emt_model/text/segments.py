"""The analysis of raw text into segments, the units that a model translates.

Everything between two segments is copied: layout, spaces, and sentences that have no letter.
"""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Literal

import regex

from emt_model.text.language_profile import LanguageProfile
from emt_model.text.layout import find_text_blocks
from emt_model.text.locales import convert_number, groups_digits_with_spaces
from emt_model.text.markers import Marker
from emt_model.text.masking import MASK, MaskedText, mask_text
from emt_model.text.names import protect_names
from emt_model.text.normalization import Span
from emt_model.text.punctuation import is_final_punctuation
from emt_model.text.sentence_boundaries import find_sentences
from emt_model.text.sentence_frames import extract_frame
from emt_model.text.sentence_splitting import split_long_sentence
from emt_model.text.source_words import Word, find_words

type LetterCase = Literal["lower", "sentence", "upper"]

FIRST_PLACEHOLDER = 51
"""Protected words reach the model as distinct integers from here on. A model copies these, whereas
it may spell out a smaller one."""
MAX_PHRASE_LENGTH = 3
"""In words. Almost every caption is longer, so a model has not learned to stop this early."""

_SPACED_DIGITS_PATTERN = regex.compile(r"\d \d")
_QUOTATION_END_PATTERN = regex.compile(r"(?r)[\"\p{Pi}\p{Pf}] ")
_LETTER_PATTERN = regex.compile(r"\p{L}")
_NON_UPPERCASE_PATTERN = regex.compile(r"(?!ß)[\p{Ll}\p{Lo}]")


@dataclass
class Segment:
    """A sentence, or a part of a long one. All spans refer to the raw text."""

    span: Span
    words: list[Word]
    final_mark: Word | None
    markers: list[Marker]
    letter_case: LetterCase

    def build_model_input(self, source: LanguageProfile) -> list[str]:
        """Return the tokens, ending as the training captions do, whatever the final mark is."""
        tokens = [word.token for word in self.words]
        is_sentence = self.final_mark is not None or len(tokens) > MAX_PHRASE_LENGTH
        return [*tokens, source.full_stop] if is_sentence and source.ends_with_full_stop else tokens


@dataclass
class AnalyzedText:
    text: str
    segments: list[Segment]
    ambiguous_numbers: list[Span]
    """The numbers that are copied although the target language may read them differently."""


def analyze_text(
    text: str, source: LanguageProfile, target: LanguageProfile, *, split: bool = True
) -> AnalyzedText:
    """Return the segments of `text`. Without `split`, each block of its layout is one segment."""
    analysis = AnalyzedText(text, [], [])
    spaced_digits = bool(_SPACED_DIGITS_PATTERN.search(text)) and groups_digits_with_spaces(
        source.locale
    )
    for block in find_text_blocks(text):
        masked = mask_text(text, block, spaced_digits=spaced_digits)
        remaining_tags = deque(masked.tags)
        sentences = list(find_sentences(masked.text, source))
        if sentences and not split:
            sentences = [Span(sentences[0].start, sentences[-1].end)]
        for sentence in sentences:
            tags = _pop_markers(remaining_tags, sentence.end)
            analysis.segments += _analyze_sentence(
                masked, sentence, tags, source, target, analysis.ambiguous_numbers, split
            )
    return analysis


def _analyze_sentence(
    masked: MaskedText,
    sentence: Span,
    tags: list[Marker],
    source: LanguageProfile,
    target: LanguageProfile,
    ambiguous_numbers: list[Span],
    split: bool,
) -> Iterator[Segment]:
    """Yield the segments of `sentence`, and append to `ambiguous_numbers`."""
    has_letter = _LETTER_PATTERN.search(masked.text, *sentence) is not None

    def get_copy_text(index: int) -> str:
        span = masked.get_raw_span(index, index + 1)
        raw_text = masked.raw_text[span.start : span.end]
        if masked.span_types.get(index) != "number":
            return raw_text
        converted = convert_number(raw_text, source.locale, target.locale)
        if converted is None or (converted != raw_text and not has_letter):
            ambiguous_numbers.append(span)
        return converted or raw_text

    if not has_letter:
        indices = [index for index in range(*sentence) if masked.text[index] == MASK]
        raw_spans = (
            masked.get_raw_span(i, i + 1) for i in indices if masked.span_types[i] == "number"
        )
        has_letter = any(_LETTER_PATTERN.search(masked.raw_text, *span) for span in raw_spans)
        if not has_letter:
            for index in indices:
                get_copy_text(index)
            return
    body, markers, mark_span = extract_frame(masked, sentence)
    markers = sorted(markers + tags, key=lambda marker: marker.span)
    if not (words := find_words(body, sentence.start, source)):
        return
    words = protect_names(words, masked.text, {m.position for m in markers}, source, target)
    words = [
        word._replace(copy_text=get_copy_text(word.span.start)) if word.token == MASK else word
        for word in words
    ]
    lengths = [len(words)]
    if split:
        lengths = [len(part) for part in split_long_sentence([word.token for word in words])]
    letter_case = _detect_letter_case(body, mark_span is not None, masked.text, sentence.start)
    if mark_span:
        mark = masked.text[mark_span.start : mark_span.end]
        words.append(Word(mark, mark_span, mark))
        lengths[-1] += 1
    remaining_markers = deque(_convert_to_word_positions(markers, words))
    start = 0
    for length in lengths:
        end = start + length
        part = [word._replace(span=masked.get_raw_span(*word.span)) for word in words[start:end]]
        part_markers = _pop_markers(remaining_markers, end if end < len(words) else end + 1)
        part_markers = [m._replace(position=max(m.position - start, 0)) for m in part_markers]
        has_mark = length > 1 and part[-1].copy_text is None and is_final_punctuation(part[-1].text)
        yield _build_segment(part, bool(has_mark), part_markers, letter_case)
        start, letter_case = end, "upper" if letter_case == "upper" else "lower"


def _build_segment(
    words: list[Word], has_final_mark: bool, markers: list[Marker], letter_case: LetterCase
) -> Segment:
    """Return the segment of `words`, with a distinct token for each protected span."""
    spans = [words[0].span, words[-1].span, *(marker.span for marker in markers)]
    span = Span(min(span.start for span in spans), max(span.end for span in spans))
    final_mark = words.pop() if has_final_mark else None
    tokens = {word.token for word in words}
    placeholders = (token for token in map(str, count(FIRST_PLACEHOLDER)) if token not in tokens)
    words = [
        word
        if word.copy_text is None or word.token.rstrip(".").isdecimal()
        else word._replace(token=next(placeholders))
        for word in words
    ]
    return Segment(span, words, final_mark, markers, letter_case)


def _pop_markers(markers: deque[Marker], end: int) -> list[Marker]:
    """Remove and return the leading `markers` that belong to the text before position `end`."""
    popped = []
    while markers and markers[0].position < end + (markers[0].role != "open"):
        popped.append(markers.popleft())
    return popped


def _convert_to_word_positions(markers: list[Marker], words: list[Word]) -> Iterator[Marker]:
    """Yield `markers` with word positions. A pair inside a word grows to enclose the word."""
    for marker in markers:
        if marker.role == "open":
            position = bisect_right(words, marker.position, key=lambda word: word.span.end)
        else:
            position = bisect_left(words, marker.position, key=lambda word: word.span.start)
        yield marker._replace(position=position)


def _detect_letter_case(body: str, has_final_mark: bool, text: str, start: int) -> LetterCase:
    """Return the case of the translation of the sentence `body`, at `start` of `text`."""
    if not _NON_UPPERCASE_PATTERN.search(body) and sum(map(str.isupper, body)) > 1:
        return "upper"
    first_character = body.lstrip()[:1]
    follows_quotation = _QUOTATION_END_PATTERN.match(text, 0, start)
    is_fragment = not has_final_mark or follows_quotation is not None
    return "lower" if is_fragment and first_character != first_character.title() else "sentence"
