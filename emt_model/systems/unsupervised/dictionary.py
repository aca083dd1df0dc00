"""The induced bilingual dictionary, as a module that is stored with a model."""

import regex
import torch
from torch import Tensor, nn

from emt_model.data.corpus import Corpus, Direction, list_directions
from emt_model.nn.layers import KeyedModuleDict
from emt_model.text.inflections import InflectionIndex
from emt_model.text.normalization import JOINER
from emt_model.text.vocabulary import UNK, Vocabulary

MIN_CONFIDENCE = 0.1
"""A word with no candidate of this confidence is copied, because a guess would likely be wrong."""
KNOWN_FORM_CONFIDENCE = 0.5
"""Scales the confidence of another form's translation: similar words are not always related."""

contains_digit = regex.compile(r"\d").search

type TranslationTable = dict[str, list[tuple[str, float]]]
"""Maps a word to its (translation, confidence) pairs, best first."""


class DictionaryEntries(nn.Module):
    """The translation candidates of one direction."""

    candidate_ids: Tensor
    """(source vocabulary, candidates): the target ids, best first."""
    confidence: Tensor
    """(source vocabulary, candidates): the probability of each candidate."""

    def __init__(self, vocabulary_size: int) -> None:
        super().__init__()
        self.register_buffer("candidate_ids", torch.full((vocabulary_size, 1), UNK))
        self.register_buffer("confidence", torch.zeros(vocabulary_size, 1))

    def set_candidates(self, candidate_ids: Tensor, confidence: Tensor) -> None:
        """Replace all entries."""
        device = self.confidence.device
        self.candidate_ids, self.confidence = candidate_ids.to(device), confidence.to(device)


class Dictionary(nn.Module):
    """The translation candidates of every word, in every direction between `vocabularies`."""

    def __init__(self, vocabularies: dict[str, Vocabulary]) -> None:
        super().__init__()
        self.vocabularies = vocabularies
        self.entries = KeyedModuleDict(
            {
                direction: DictionaryEntries(len(vocabularies[direction.source]))
                for direction in list_directions(vocabularies)
            }
        )
        self._table_cache: dict[Direction, TranslationTable] = {}
        self._inflection_indexes: dict[Direction, InflectionIndex] = {}

    def learn(self, corpus: Corpus, iteration_count: int) -> None:
        """Induce the entries from `corpus` in `iteration_count` self-learning iterations."""
        from emt_model.systems.unsupervised.induction.candidates import induce_candidates

        for direction, candidates in induce_candidates(corpus, self.vocabularies, iteration_count):
            self.entries[direction].set_candidates(*candidates)
        self._table_cache.clear()
        self._inflection_indexes.clear()

    def get_translations(self, word: str, direction: Direction) -> list[tuple[str, float]]:
        """Return the (translation, confidence) pairs of `word`, best first.

        A word with no candidate of `MIN_CONFIDENCE` takes those of a known form of it. A number, or
        a word with no such form, is its own translation.
        """
        table = self.get_translation_table(direction)
        if (known_form := self.find_known_form(word, direction)) is None:
            return [(word, 1.0)]
        if known_form == word:
            return table[word]
        return [(text, KNOWN_FORM_CONFIDENCE * value) for text, value in table[known_form]]

    def find_known_form(self, word: str, direction: Direction) -> str | None:
        """Return `word` if it has a translation, or else an inflection of it that has one."""
        table = self.get_translation_table(direction)
        if word in table:
            return word
        if contains_digit(word) or JOINER in word:
            return None
        if direction not in self._inflection_indexes:
            vocabulary = self.vocabularies[direction.source]
            word_counts = zip(vocabulary.tokens, vocabulary.counts, strict=True)
            self._inflection_indexes[direction] = InflectionIndex(
                {form: count for form, count in word_counts if form in table}
            )
        return self._inflection_indexes[direction].find_known_form(word)

    def get_translation_table(self, direction: Direction) -> TranslationTable:
        """Return the candidates of at least `MIN_CONFIDENCE`, the most frequent word first."""
        if direction not in self._table_cache:
            self._table_cache[direction] = self._build_translation_table(direction)
        return self._table_cache[direction]

    def _build_translation_table(self, direction: Direction) -> TranslationTable:
        source_tokens, target_tokens = (self.vocabularies[code].tokens for code in direction)
        entries = self.entries[direction]
        indices = (entries.confidence >= MIN_CONFIDENCE).nonzero(as_tuple=True)
        table: TranslationTable = {}
        for source_id, target_id, confidence in zip(
            indices[0].tolist(),
            entries.candidate_ids[indices].tolist(),
            entries.confidence[indices].tolist(),
            strict=True,
        ):
            word, translation = source_tokens[source_id], target_tokens[target_id]
            if not contains_digit(word + translation):
                table.setdefault(word, []).append((translation, confidence))
        return table


def learn_vocabularies(corpus: Corpus) -> dict[str, Vocabulary]:
    """Return each language's vocabulary of words and compound parts, the dictionary's units."""
    from emt_model.systems.unsupervised.induction.vocabularies import (
        collect_training_text,
        extend_vocabulary,
    )

    vocabularies = {}
    for language in corpus.train:
        sentences = collect_training_text(corpus, language).tokens
        vocabulary = Vocabulary.learn(sentences, split_compounds=True)
        vocabularies[language] = extend_vocabulary(vocabulary, corpus, language)
    return vocabularies
