"""The mapping between a language's tokens and their ids."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from emt_model.text.spelling import SpellingIndex
from emt_model.text.subwords import BpeSegmenter, CompoundSplitter, join_subwords

SPECIAL_TOKENS = ["<pad>", "<s>", "</s>", "<unk>"]
PAD, BOS, EOS, UNK = range(len(SPECIAL_TOKENS))
FIRST_WORD_ID = len(SPECIAL_TOKENS)

_MAX_CACHED_WORDS = 200_000
"""Bounds the memory of the segmentation cache on an unbounded input stream."""

type Tokens = list[str]
"""A tokenized sentence."""


@dataclass
class Vocabulary:
    """The special tokens, followed by words or subwords in descending order of frequency.

    >>> vocabulary = Vocabulary.learn([["a", "dog"], ["a", "cat"]], min_count=2)
    >>> vocabulary.encode(["a", "dog"])
    [4, 3]
    """

    tokens: list[str]
    counts: list[int]
    subwords: BpeSegmenter | CompoundSplitter | None = None
    """The subword segmenter, or None for a vocabulary of whole words."""

    @classmethod
    def learn(
        cls,
        sentences: Iterable[Tokens],
        *,
        min_count: int = 1,
        merge_count: int = 0,
        split_compounds: bool = False,
        keep_singletons: bool = False,
    ) -> Self:
        """Return the vocabulary of tokens that occur at least `min_count` times in `sentences`.

        Tokens are whole words, unless `split_compounds` is set or `merge_count` requests BPE.
        Alternative spellings count as the most frequent one. A word that occurs once may be a name,
        a number or an address, so it is not a token unless `keep_singletons` is set.
        """
        spelling_counts = Counter(word for sentence in sentences for word in sentence)
        spellings, word_counts = SpellingIndex(spelling_counts), Counter[str]()
        for word, count in spelling_counts.items():
            word_counts[spellings.get_usual_spelling(word)] += count
        segmenter: BpeSegmenter | CompoundSplitter | None = None
        if split_compounds:
            segmenter = CompoundSplitter.learn(word_counts)
        elif merge_count:
            segmenter = BpeSegmenter.learn(word_counts, merge_count)
        subword_counts = Counter[str]()
        for word, count in word_counts.items():
            for subword in segmenter.segment_word(word) if segmenter else [word]:
                subword_counts[subword] += count
        token_counts = {
            subword: count
            for subword, count in subword_counts.most_common()
            if count >= min_count and (count > 1 or keep_singletons or subword not in word_counts)
        }
        counts = [0] * len(SPECIAL_TOKENS) + list(token_counts.values())
        return cls([*SPECIAL_TOKENS, *token_counts], counts, segmenter)

    def __len__(self) -> int:
        return len(self.tokens)

    def segment_tokens(self, tokens: Tokens) -> list[str]:
        """Return the subwords of the sentence `tokens`, in their usual spelling."""
        cache = self._segmentation_cache
        if len(cache) > _MAX_CACHED_WORDS:
            cache.clear()
        subwords = []
        for token in tokens:
            if (segmentation := cache.get(token)) is None:
                word = self._spelling_index.get_usual_spelling(token)
                segmentation = self.subwords.segment_word(word) if self.subwords else [word]
                cache[token] = segmentation
            subwords += segmentation
        return subwords

    def encode(self, tokens: Tokens) -> list[int]:
        """Return the id of each subword of `tokens`, with `UNK` for an unknown one."""
        return [self.token_to_id.get(subword, UNK) for subword in self.segment_tokens(tokens)]

    def decode(self, token_ids: Iterable[int]) -> Tokens:
        """Return the words that `token_ids` spell."""
        return join_subwords([self.tokens[token_id] for token_id in token_ids])

    @cached_property
    def token_to_id(self) -> dict[str, int]:
        """The id of every token except the special tokens."""
        return {token: index for index, token in enumerate(self.tokens) if index >= FIRST_WORD_ID}

    @cached_property
    def _spelling_index(self) -> SpellingIndex:
        return SpellingIndex({token: self.counts[i] for token, i in self.token_to_id.items()})

    @cached_property
    def _segmentation_cache(self) -> dict[str, list[str]]:
        return {}
