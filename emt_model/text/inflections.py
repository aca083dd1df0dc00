"""A lookup from an unknown word form to a known form of the same word, for any language."""

import sys
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from functools import lru_cache, partial
from os.path import commonprefix

MIN_SHARED_LENGTH = 4
"""In characters. Unrelated words share fewer by chance."""
MIN_SHARED_FRACTION = 0.5
"""Of the longer form. Affixes are shorter than the stem that they attach to."""
NEIGHBOR_COUNT = 4
"""The forms that are compared on each side of a word's position in sorted order."""
MIN_AFFIX_SHARE = 0.005
"""An affix is an inflection if it turns this share of the known words into other known words. A
rarer one changes the meaning, as in "keine" and "unhappy"."""
MAX_STEM_SHARE, MAX_STEM_COUNT = 0.002, 100
"""A word above both limits may be a function word, so only an inflection can extend it: "without"
is no form of "with". A rarer word can take any ending, as in an agglutinative language."""
MAX_CACHED_AFFIX_COUNT = 4096
"""A check scans the known words with that affix. The bound keeps a server's memory constant."""


class InflectionIndex:
    """Finds the known word that shares the longest beginning or end with a word.

    >>> index = InflectionIndex({"sokakta": 50, "soba": 9, "walsoba": 2, "kitap": 4})
    >>> [index.find_known_form(word) for word in ("sokaklarda", "sokaktaki", "walkitap", "sofra")]
    ['sokakta', 'sokakta', 'kitap', None]
    """

    def __init__(self, word_counts: Mapping[str, int]) -> None:
        self._word_counts = word_counts
        self._words = sorted(word_counts)
        self._reversed_words = sorted(word[::-1] for word in word_counts)
        self._max_stem_count = max(MAX_STEM_COUNT, MAX_STEM_SHARE * sum(word_counts.values()))
        cache = lru_cache(MAX_CACHED_AFFIX_COUNT)
        self._is_prefix = cache(partial(_is_inflection, sorted_words=self._words))
        self._is_reversed_suffix = cache(partial(_is_inflection, sorted_words=self._reversed_words))

    def find_known_form(self, word: str) -> str | None:
        """Return the most similar known word, the most frequent one among equals, or None.

        A shared end counts only if it is a whole known word, because many words share a suffix.
        """
        matches = [
            (length, form)
            for length, form in _find_shared_prefixes(word, self._words)
            if self._has_plausible_ending(word, form, length)
        ]
        matches += [
            (length, form[::-1])
            for length, form in _find_shared_prefixes(word[::-1], self._reversed_words)
            if length == len(form) and self._is_prefix(word[:-length])
        ]
        ranked_matches = [(length, self._word_counts[form], form) for length, form in matches]
        return max(ranked_matches)[2] if ranked_matches else None

    def _has_plausible_ending(self, word: str, form: str, stem_length: int) -> bool:
        """Return whether `word` can be an inflection of `form`, with which it shares a stem."""
        if stem_length == len(word):  # "Maria" is no form of "mariachi".
            return self._is_reversed_suffix(form[stem_length:][::-1])
        is_rare = self._word_counts[form] <= self._max_stem_count
        return is_rare or self._is_reversed_suffix(word[stem_length:][::-1])


def _is_inflection(prefix: str, sorted_words: list[str]) -> bool:
    """Return whether enough of `sorted_words` consist of `prefix` and another of them."""
    if not prefix:
        return True
    start, stop = (bisect_left(sorted_words, prefix + end) for end in ("", chr(sys.maxunicode)))
    stems = (word.removeprefix(prefix) for word in sorted_words[start:stop])
    pair_count = sum(bisect_left(sorted_words, s) < bisect_right(sorted_words, s) for s in stems)
    return pair_count >= MIN_AFFIX_SHARE * len(sorted_words)


def _find_shared_prefixes(word: str, sorted_words: list[str]) -> list[tuple[int, str]]:
    """Return the neighbors of `word` in `sorted_words` that share a stem, after its length."""
    position = bisect_left(sorted_words, word)
    neighbors = sorted_words[max(0, position - NEIGHBOR_COUNT) : position + NEIGHBOR_COUNT]
    matches = ((len(commonprefix([word, form])), form) for form in neighbors)  # noqa: RUF071
    return [
        (length, form)
        for length, form in matches
        if length >= max(MIN_SHARED_LENGTH, MIN_SHARED_FRACTION * max(len(word), len(form)))
    ]
