"""Assembly of a line's translations from those of its segments and the text between them."""

import heapq
from collections.abc import Iterator
from itertools import product
from statistics import fmean

from emt_model.inference.confidence import Assessment
from emt_model.inference.rendering import RenderedSegment
from emt_model.inference.results import (
    DetailedTranslation,
    OutputWord,
    SourceWord,
    TranslationWarning,
    WarningType,
)
from emt_model.text.normalization import Span
from emt_model.text.punctuation import UNSPACED_LANGUAGES
from emt_model.text.segments import AnalyzedText

type _Chain = tuple[_Chain, RenderedSegment] | None
"""A linked list, so that extending a prefix copies nothing."""


def assemble_translations(
    analysis: AnalyzedText, n_best_lists: list[list[RenderedSegment]], n_best: int, language: str
) -> list[DetailedTranslation]:
    """Return up to `n_best` distinct translations into `language`, best first.

    `n_best_lists` has the translations of each segment of `analysis`.
    """
    source_words: list[SourceWord] = []
    first_indices = []
    for segment in analysis.segments:
        first_indices.append(len(source_words))
        source_words += [
            SourceWord(word.copy_text or word.token, word.span, bool(word.copy_text))
            for word in filter(None, [*segment.words, segment.final_mark])
        ]
    *gaps, suffix = _find_gaps(analysis, language)
    translations: dict[str, DetailedTranslation] = {}
    for score, parts in _select_combinations(n_best_lists, n_best):
        pieces, words, length = [], [], 0
        for gap, part, first_index in zip(gaps, parts, first_indices, strict=True):
            length += len(gap)
            for word, (start, end) in zip(part.words, part.spans, strict=True):
                index = first_index + word.source_index if word.source_index >= 0 else None
                source_span = None if index is None else source_words[index].span
                span = Span(length + start, length + end)
                token = word.copy_text or word.token
                words.append(OutputWord(token, span, index, source_span, word.log_prob))
            pieces += [gap, part.text]
            length += len(part.text)
        text = "".join([*pieces, suffix])
        assessments = [part.assessment for part in parts]
        lengths = [len(segment.words) for segment in analysis.segments]
        confidence = fmean([a.confidence for a in assessments], lengths) if parts else 1.0
        features = [assessment.features for assessment in assessments if assessment.features]
        warnings = _collect_warnings(analysis, assessments)
        translations.setdefault(
            text,
            DetailedTranslation(text, score, words, source_words, warnings, confidence, features),
        )
    return list(translations.values())


def _collect_warnings(
    analysis: AnalyzedText, assessments: list[Assessment]
) -> list[TranslationWarning]:
    entries: list[tuple[WarningType, Span]] = [
        *(warning for assessment in assessments for warning in assessment.warnings),
        *(("ambiguous_number", span) for span in analysis.ambiguous_numbers),
    ]
    return [
        TranslationWarning(warning_type, analysis.text[span.start : span.end], span)
        for warning_type, span in sorted(entries, key=lambda entry: entry[1])
    ]


def _find_gaps(analysis: AnalyzedText, language: str) -> Iterator[str]:
    """Yield the text before each segment, then the text after the last one."""
    end = 0
    for segment in analysis.segments:
        gap = analysis.text[end : segment.span.start]
        if end and gap in ("", " "):
            gap = "" if language in UNSPACED_LANGUAGES else " "
        yield gap
        end = segment.span.end
    yield analysis.text[end:]


def _select_combinations(
    n_best_lists: list[list[RenderedSegment]], n_best: int
) -> Iterator[tuple[float, list[RenderedSegment]]]:
    """Yield the `n_best` choices of one entry from each list that have the highest total score."""
    prefixes: list[tuple[float, _Chain]] = [(0.0, None)]
    for parts in n_best_lists:
        extensions: Iterator[tuple[float, _Chain]] = (
            (score + part.score, (chain, part)) for (score, chain), part in product(prefixes, parts)
        )
        prefixes = heapq.nlargest(n_best, extensions, key=lambda extension: extension[0])
    for score, chain in prefixes:
        parts = []
        while chain is not None:
            chain, part = chain
            parts.append(part)
        yield score, parts[::-1]
