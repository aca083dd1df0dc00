"""Merging of a word's alternative spellings into its most frequent one."""

import unicodedata
from collections.abc import Mapping

import regex

_OPTIONAL_MARK_PATTERN = regex.compile(
    r"[\u064b-\u0652\u0670\u0640\u0591-\u05bd\u05bf\u05c1\u05c2\u200c\u200d]"
    r"|(?<=\p{Cyrillic})[\u0300\u0301]"
)
"""Arabic vowel marks and tatweel, Hebrew points, joiners, and Cyrillic stress marks."""
_EQUIVALENT_LETTERS = dict.fromkeys("أإآٱ", "ا") | dict.fromkeys("’‘ʼʻ", "'")
"""Letters that writers interchange within the same word."""
_CONFUSABLE_LETTERS = str.maketrans("ıёىیئةؤک", "iеيييهوك")
"""Letters that are often typed for each other, but that also distinguish words."""
MAX_SPELLING_LENGTH = 100
"""In characters. A longer string is not a word, and is not normalized."""


def remove_optional_marks(word: str) -> str:
    """Return `word` without the marks that ordinary text omits, unless it has nothing else."""
    return word if word.isascii() else _OPTIONAL_MARK_PATTERN.sub("", word) or word


def fold_spelling(word: str) -> str:
    """Return a key that the spellings of the lowercased `word` share.

    >>> fold_spelling("straße"), fold_spelling("أَسَدٌ") == fold_spelling("اسد")
    ('strasse', True)
    """
    if word.isascii() or len(word) > MAX_SPELLING_LENGTH:
        return word
    return fold_letters(unicodedata.normalize("NFKC", word))


def fold_letters(text: str) -> str:
    """Return `text`, which is in NFKC, without the differences that `fold_spelling` ignores."""
    text = remove_optional_marks(text.casefold())
    for letter, replacement in _EQUIVALENT_LETTERS.items():  # faster than translate on long text
        text = text.replace(letter, replacement)
    return text


class SpellingIndex:
    """Maps a word to its usual spelling. The words of `counts` need not be normalized.

    >>> index = SpellingIndex({"weiß": 9, "weiss": 1, "kır": 5, "kir": 2, "kız": 4})
    >>> [index.get_usual_spelling(word) for word in ("weiss", "kir", "kiz", "other")]
    ['weiß', 'kir', 'kız', 'other']
    """

    def __init__(self, counts: Mapping[str, int]) -> None:
        self._spellings: dict[str, str] = {}
        self._fallback_spellings: dict[str, str] = {}
        for word in sorted(counts, key=counts.__getitem__, reverse=True):
            key = fold_spelling(word)
            self._spellings.setdefault(key, word)
            self._fallback_spellings.setdefault(key.translate(_CONFUSABLE_LETTERS), word)

    def get_usual_spelling(self, word: str) -> str:
        """Return the most frequent spelling of `word`, or `word` if none is known."""
        key = fold_spelling(word)
        return self._spellings.get(key) or self._fallback_spellings.get(
            key.translate(_CONFUSABLE_LETTERS), word
        )
