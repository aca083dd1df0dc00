"""What a model knows about each source word of one direction: its translations and certainty."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

from emt_model.data.corpus import Direction
from emt_model.evaluation.faithfulness import ENGLISH_FUNCTION_WORDS, MIN_FUNCTION_WORD_SHARE
from emt_model.text.language_profile import LanguageProfile
from emt_model.text.normalization import JOINER
from emt_model.text.subwords import BpeSegmenter

if TYPE_CHECKING:
    from emt_model.systems.base import System

HALF_CONFIDENCE_COUNT = 10
"""Without a dictionary, a word with this many occurrences has a confidence of one half."""
MIN_TRUSTED_CONFIDENCE = 0.5
"""A translation below this confidence is more likely wrong than right."""
MIN_FUNCTION_WORD_COUNT = 100
"""In a small corpus, every word exceeds the minimum share of a function word."""


class WordLexicon:
    """Lookups in the dictionary of `system`, or else in the frequencies of its vocabulary."""

    def __init__(
        self, system: "System[Any]", source: LanguageProfile, target: LanguageProfile
    ) -> None:
        self.source, self.target, self._system = source, target, system
        self.direction = Direction(source.language_code, target.language_code)
        self._dictionary = getattr(system, "dictionary", None)

    @cached_property
    def reversed(self) -> "WordLexicon":
        return WordLexicon(self._system, self.target, self.source)

    @cached_property
    def table(self) -> dict[str, list[tuple[str, float]]]:
        """Maps a word to its (translation, confidence) pairs, best first. It may be empty."""
        return self._dictionary.get_translation_table(self.direction) if self._dictionary else {}

    def split_word(self, token: str) -> list[str]:
        """Return the parts of `token` that have a meaning of their own."""
        vocabulary = self.source.vocabulary
        if isinstance(vocabulary.subwords, BpeSegmenter):
            return [token]
        return [part for part in vocabulary.segment_tokens([token]) if JOINER not in part]

    def get_candidates(self, token: str) -> dict[str, float]:
        """Return the confidence of each translation of `token` or of one of its parts."""
        return dict(pair for part in self.split_word(token) for pair in self.table.get(part, ()))

    def get_count(self, token: str) -> int:
        """Return the training frequency of `token`, or that of its rarest part."""
        counts = (self.source.counts.get(part, 0) for part in self.split_word(token))
        count = min(counts, default=0)
        return count or int(self._dictionary is None and token in self.source.forms)

    def is_known(self, token: str) -> bool:
        """Return whether the model has a translation of every part of `token`."""
        if self._dictionary is None:
            return self.get_count(token) > 0
        return all(part in self.table for part in self.split_word(token))

    def get_confidence(self, token: str) -> float:
        """Return the probability that the model's translation of `token` is right."""
        if self._dictionary is None:
            count = self.get_count(token)
            return count / (count + HALF_CONFIDENCE_COUNT)
        parts = self.split_word(token)
        return math.prod(self.table[part][0][1] if part in self.table else 0.0 for part in parts)

    def is_function_word(self, token: str) -> bool:
        """Return whether `token` is punctuation, or a word such as an article or a preposition.

        English has a list. Elsewhere, a trusted English translation decides, or else the frequency.
        """
        if not any(map(str.isalnum, token)):
            return True
        if self.source.language == "en":
            return token.removeprefix("&apos;") in ENGLISH_FUNCTION_WORDS
        translation, confidence = self.table.get(token, [("", 0.0)])[0]
        if self.target.language == "en" and confidence >= MIN_TRUSTED_CONFIDENCE:
            return self.reversed.is_function_word(translation)
        min_count = max(MIN_FUNCTION_WORD_COUNT, MIN_FUNCTION_WORD_SHARE * self.source.total_count)
        return self.source.counts.get(token, 0) >= min_count
