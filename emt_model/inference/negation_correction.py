"""The translation of negations, which a dictionary from captions omits or gets wrong."""

from collections.abc import Collection
from functools import cached_property

from emt_model.inference.target_words import TargetWord, find_slot
from emt_model.inference.word_lexicon import WordLexicon
from emt_model.text.negations import NegationWords
from emt_model.text.segments import Segment

MASK_TOKEN = "0"
"""A system with a dictionary copies a number, and aligns the copy to it."""
MAX_NEIGHBOR_DISTANCE = 2
"""In source words. A negation keeps its position if an adjacent word's source is this close."""
MIN_LEARNED_CONFIDENCE = 0.8
"""Into a language without a list, the dictionary's translation of a negation needs this confidence,
which sentence pairs or a glossary can give it."""


class NegationCorrector:
    """Corrects one direction of a system that has a dictionary, and of no other system."""

    def __init__(self, lexicon: WordLexicon) -> None:
        self._lexicon = lexicon
        self._source, self._target = NegationWords(lexicon.source), NegationWords(lexicon.target)

    def mask_negations(self, model_input: list[str], segment: Segment) -> list[str]:
        """Return `model_input` without the negations that the dictionary would mistranslate.

        Such a word also misleads the system about its neighbors: "no shirt" suggests "bare chest".
        """
        masked_indices = {
            index
            for index in self._find_negations(segment)
            if self._get_translation(model_input[index])[0] not in self._target_tokens
        }
        return [MASK_TOKEN if i in masked_indices else token for i, token in enumerate(model_input)]

    def restore_negations(self, words: list[TargetWord], segment: Segment) -> list[TargetWord]:
        """Return `words` with each negation of `segment` once: translated, or else copied."""
        negations = self._find_negations(segment)
        for index, negation_type in negations.items():
            # The alignment may be imprecise, so accept a negation that no other one has claimed.
            other_indices = negations.keys() - {index}
            positions = [
                position
                for position, word in enumerate(words)
                if word.token in self._target_tokens and word.source_index not in other_indices
            ]
            if negation_type is None:
                words = [word for word in words if word.source_index != index] or words
            elif positions:
                position = min(positions, key=lambda p: words[p].source_index != index)
                words = [
                    word._replace(source_index=index) if p == position else word
                    for p, word in enumerate(words)
                    if p == position or word.source_index != index
                ]
            else:
                source_token = segment.words[index].token
                token = self._target.get_word(negation_type)
                token = token or self._learned_translations.get(source_token, source_token)
                words = _replace_aligned_words(words, TargetWord(token, index), len(segment.words))
        return words

    def list_translated_indices(self, words: list[TargetWord], segment: Segment) -> list[int]:
        """Return the indices of the negations of `segment` that `words` translates."""
        sources = {word.source_index for word in words if word.token in self._target_tokens}
        return [index for index in self._find_negations(segment) if index in sources]

    @cached_property
    def _learned_translations(self) -> dict[str, str]:
        """Maps each source negation that the dictionary is confident of to its translation."""
        entries = {token: self._get_translation(token) for token in self._source.tokens}
        return {token: text for token, (text, p) in entries.items() if p >= MIN_LEARNED_CONFIDENCE}

    @cached_property
    def _target_tokens(self) -> Collection[str]:
        return self._target.tokens or self._learned_translations.values()

    def _get_translation(self, token: str) -> tuple[str, float]:
        return self._lexicon.table.get(token, [("", 0.0)])[0]

    def _find_negations(self, segment: Segment) -> dict[int, str | None]:
        tokens = [word.token for word in segment.words]
        return self._source.find_negations(tokens) if self._lexicon.table else {}


def _replace_aligned_words(
    words: list[TargetWord], negation: TargetWord, source_count: int
) -> list[TargetWord]:
    """Return `words` with `negation` instead of the words that are aligned to its source.

    The system positions a masked word like a rare adjective. If that separates it from its
    neighbors in the source, it is moved before the translation of the word that it negates.
    """
    index = negation.source_index
    positions = [position for position, word in enumerate(words) if word.source_index == index]
    words = [word for word in words if word.source_index != index]
    position = positions[-1] - len(positions) + 1 if positions else None
    if position is None or not any(
        word.source_index >= 0 and abs(word.source_index - index) <= MAX_NEIGHBOR_DISTANCE
        for word in words[max(position - 1, 0) : position + 1]
    ):
        position = find_slot(words, range(index, index + 1), source_count).start
    return [*words[:position], negation, *words[position:]]
