"""A score that ranks systems without references: adequacy times fluency.

Adequacy is the agreement of the source's and the translation's content words under a dictionary,
above chance. Typical captions therefore score 0. Fluency is the share of the translation's n-grams
that the target language's captions contain. A copy of the source therefore scores 0, and a
word-by-word translation scores low although it agrees with the dictionary.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from emt_model.evaluation.faithfulness import derive_function_words
from emt_model.text.vocabulary import Tokens

NGRAM_LENGTHS = 3, 4
"""Shorter n-grams are attested in almost any word order."""
SENTENCE_BOUNDARY = ""

type WordLinks = Mapping[str, Collection[str]]
"""The possible translations of each word."""


class ReferenceFreeScore(NamedTuple):
    """Both fields are between 0 and 1."""

    adequacy: float
    fluency: float

    @property
    def value(self) -> float:
        """The score in percent."""
        return 100 * self.adequacy * self.fluency


class FluencyModel:
    """The n-grams of `training_sentences`. Fluency is 1 at the coverage of `held_out_sentences`."""

    def __init__(
        self, training_sentences: Sequence[Tokens], held_out_sentences: Sequence[Tokens]
    ) -> None:
        self.ngrams = set(_iterate_ngrams(training_sentences))
        self.natural_coverage = self._compute_coverage(held_out_sentences)

    def compute_fluency(self, sentences: Sequence[Tokens]) -> float:
        """Return the n-gram coverage of `sentences` relative to natural text, at most 1."""
        coverage = self._compute_coverage(sentences)
        return coverage and coverage / max(coverage, self.natural_coverage)

    def _compute_coverage(self, sentences: Sequence[Tokens]) -> float:
        is_attested = [ngram in self.ngrams for ngram in _iterate_ngrams(sentences)]
        return sum(is_attested) / max(1, len(is_attested))


def _iterate_ngrams(sentences: Sequence[Tokens]) -> Iterator[tuple[str, ...]]:
    for tokens in sentences:
        padded = [SENTENCE_BOUNDARY, *tokens, SENTENCE_BOUNDARY]
        for length in NGRAM_LENGTHS:
            yield from zip(*(padded[offset:] for offset in range(length)), strict=False)


class AdequacyModel:
    """A dictionary's `links` between content words, which the training sentences determine."""

    def __init__(
        self,
        links: WordLinks,
        source_sentences: Sequence[Tokens],
        target_sentences: Sequence[Tokens],
    ) -> None:
        source_function_words = derive_function_words(source_sentences)
        self.links = {
            word: set(translations)
            for word, translations in links.items()
            if word not in source_function_words and any(map(str.isalnum, word))
        }
        self.target_words = set().union(*self.links.values())
        self.target_words -= derive_function_words(target_sentences)

    def compute_adequacy(self, sources: Sequence[Tokens], hypotheses: Sequence[Tokens]) -> float:
        """Return the F1 of linked content words, rescaled so that mismatched sentences get 0."""
        offset = len(hypotheses) // 2
        mismatched_hypotheses = [*hypotheses[offset:], *hypotheses[:offset]]
        chance = self._compute_f1(sources, mismatched_hypotheses) if offset else 0
        excess = self._compute_f1(sources, hypotheses) - chance
        return excess / (1 - chance) if excess > 0 else 0.0

    def _compute_f1(self, sources: Sequence[Tokens], hypotheses: Sequence[Tokens]) -> float:
        is_translated, is_supported = [], []
        for source, hypothesis in zip(sources, hypotheses, strict=True):
            translation_sets = [self.links[word] for word in source if word in self.links]
            is_translated += [not words.isdisjoint(hypothesis) for words in translation_sets]
            expected_words = set().union(*translation_sets)
            is_supported += [
                word in expected_words for word in hypothesis if word in self.target_words
            ]
        recall, precision = (
            sum(flags) / max(1, len(flags)) for flags in (is_translated, is_supported)
        )
        return recall and 2 * recall * precision / (recall + precision)
