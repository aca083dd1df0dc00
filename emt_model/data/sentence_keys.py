"""The rule for whether a held-out sentence also occurs in the training data."""

import unicodedata

import regex

_IGNORED_PATTERN = regex.compile(r"[\s\p{P}\p{Cf}]+")


def build_sentence_key(text: str) -> str:
    """Return a key that is equal for sentences that differ only in case, spacing or punctuation.

    >>> build_sentence_key("A dog, running.") == build_sentence_key("a dog running")
    True
    """
    return _IGNORED_PATTERN.sub("", unicodedata.normalize("NFKC", text).casefold()) or text
