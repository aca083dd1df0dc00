"""Translation of raw lines in one direction: analysis, decoding, correction and rendering."""

import threading
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from emt_model.data.glossary import Glossary
from emt_model.data.glossary_table import GlossaryTable
from emt_model.inference.assembly import assemble_translations
from emt_model.inference.confidence import assess_translation
from emt_model.inference.decoding_options import DecodingOptions
from emt_model.inference.given_sentences import GivenSentences
from emt_model.inference.negation_correction import NegationCorrector
from emt_model.inference.number_correction import correct_numbers
from emt_model.inference.preposition_correction import correct_initial_preposition
from emt_model.inference.rendering import RenderedSegment, render_segment
from emt_model.inference.results import DetailedTranslation
from emt_model.inference.short_input import limit_expansion
from emt_model.inference.target_words import (
    extract_target_words,
    restore_enclosed_words,
    restore_protected_words,
)
from emt_model.inference.term_index import TermIndex
from emt_model.inference.term_substitution import TermSubstitution, find_terms
from emt_model.inference.translation import Translation
from emt_model.inference.word_lexicon import WordLexicon
from emt_model.text.language_profile import LanguageProfile
from emt_model.text.number_words import NumberWords
from emt_model.text.segments import Segment, analyze_text

if TYPE_CHECKING:
    from torch import Tensor

    from emt_model.systems.model import Model


class _SegmentRequest(NamedTuple):
    segment: Segment
    line: str
    given_translation: RenderedSegment | None
    decoding_key: tuple[tuple[str, ...], int]
    """The model's input, and the index of its line if lines have images."""


class LineTranslator:
    """The text front end of one direction, around the system of `model`."""

    def __init__(self, model: "Model", source: LanguageProfile, target: LanguageProfile) -> None:
        self._system, self._source, self._target = model.system, source, target
        self.lexicon = WordLexicon(model.system, source, target)
        self._stored_glossary = model.glossary
        self._given_sentences = GivenSentences(model.sentence_pairs, self.lexicon)
        self._term_indexes = WeakKeyDictionary[GlossaryTable, TermIndex]()
        self._term_index_lock = threading.Lock()
        self._number_words = NumberWords(source), NumberWords(target)
        self._negations = NegationCorrector(self.lexicon)
        self._translates_images = model.system.image_requirement == "required"
        """Such a system translates a line's image, so the line is not split into sentences."""
        dictionary = getattr(model.system, "dictionary", None)
        self._translate_word = dictionary and partial(
            dictionary.get_translations, direction=self.lexicon.direction
        )

    def get_term_indexes(self, glossary: Glossary) -> list[TermIndex]:
        """Return the indexes of the model's glossary, then those of `glossary`."""
        return self._index_tables(self._stored_glossary + glossary)

    def translate_lines(
        self,
        lines: Sequence[str],
        image_features: "Tensor | None",
        options: DecodingOptions,
        glossary: Glossary,
        assess: bool = True,
    ) -> list[list[DetailedTranslation]]:
        """Return the translations of each of `lines`. `image_features` has a row for each."""
        analyses = [
            self._given_sentences.merge_segments(
                analyze_text(line, self._source, self._target, split=not self._translates_images)
            )
            for line in lines
        ]
        override_indexes = [i for i in self._index_tables(glossary) if not i.is_dictionary]
        requests = [
            [
                _SegmentRequest(
                    segment,
                    analysis.text,
                    self._find_given_translation(segment, analysis.text, override_indexes),
                    (self._build_model_input(segment), 0 if image_features is None else line_index),
                )
                for segment in analysis.segments
            ]
            for line_index, analysis in enumerate(analyses)
        ]
        # Equal segments are decoded once, unless their images differ.
        keys = [r.decoding_key for group in requests for r in group if not r.given_translation]
        translations = {}
        if distinct_keys := list(dict.fromkeys(keys)):
            sentences = [list(tokens) for tokens, _ in distinct_keys]
            if image_features is not None:
                image_features = image_features[[line_index for _, line_index in distinct_keys]]
            n_best_lists = self._system.translate(
                sentences, self.lexicon.direction, image_features, options
            )
            translations = dict(zip(distinct_keys, n_best_lists, strict=True))
        indexes = self.get_term_indexes(glossary)
        return [
            assemble_translations(
                analysis,
                [
                    [given_translation]
                    if given_translation
                    else self._render_translations(
                        translations[key], segment, line, options, indexes, assess
                    )
                    for segment, line, given_translation, key in group
                ],
                options.n_best,
                self._target.language,
            )
            for analysis, group in zip(analyses, requests, strict=True)
        ]

    def _build_model_input(self, segment: Segment) -> tuple[str, ...]:
        tokens = segment.build_model_input(self._source)
        return tuple(self._negations.mask_negations(tokens, segment))

    def _index_tables(self, glossary: Glossary) -> list[TermIndex]:
        """Return the index of each table that applies. It is cached while the table exists."""
        tables = [t for t in glossary.tables if t.covers_direction(self.lexicon.direction)]
        with self._term_index_lock:
            for table in tables:
                if table not in self._term_indexes:
                    self._term_indexes[table] = TermIndex(table, self.lexicon)
            return [self._term_indexes[table] for table in tables]

    def _find_given_translation(
        self, segment: Segment, line: str, override_indexes: list[TermIndex]
    ) -> RenderedSegment | None:
        """Return the given translation of `segment`, unless `override_indexes` contradict it."""
        if (text := self._given_sentences.get_translation(segment, line)) is None:
            return None
        if not self._given_sentences.contains_terms(
            text, find_terms(segment, line, override_indexes)
        ):
            return None
        return RenderedSegment(text, 0.0, *self._given_sentences.split_translation(text))

    def _render_translations(
        self,
        translations: list[Translation],
        segment: Segment,
        line: str,
        options: DecodingOptions,
        indexes: list[TermIndex],
        assess: bool,
    ) -> list[RenderedSegment]:
        """Return the distinct texts of the system's `translations` of `segment`, best first."""
        if all(word.copy_text or not any(map(str.isalpha, word.token)) for word in segment.words):
            translations = [Translation([], 0.0, [])]  # An empty translation copies the source.
        elif not self._translates_images:
            translations = limit_expansion(
                translations, segment, self._source.vocabulary, self._translate_word, options.n_best
            )
        terms = find_terms(segment, line, indexes)
        rendered_by_text: dict[str, RenderedSegment] = {}
        for translation in translations:
            words = extract_target_words(translation, segment)
            words = self._negations.restore_negations(words, segment)
            words = restore_protected_words(words, segment)
            words = correct_numbers(words, segment, *self._number_words)
            words = correct_initial_preposition(words, segment, self.lexicon)
            if segment.markers:
                words = restore_enclosed_words(words, segment, self._translate_word)
            substitution = TermSubstitution(words, segment, self.lexicon)
            substitution.apply_terms(terms)
            words, term_indices = substitution.words, substitution.translated_indices
            rendered = render_segment(words, translation.score, segment, line, self._target)
            if assess:
                term_indices.update(self._negations.list_translated_indices(words, segment))
                assessment = assess_translation(words, segment, self.lexicon, term_indices)
                rendered = rendered._replace(assessment=assessment)
            rendered_by_text.setdefault(rendered.text, rendered)
        return list(rendered_by_text.values())
