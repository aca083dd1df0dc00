"""Shared by the word-level corpora, whose test set is a reference dictionary without images."""

from pipeline.corpora.base import Caption

MIN_IMAGES_PER_WORD = 5
"""Words with fewer images are dropped: a one-in-five validation split would be empty."""
MAX_IMAGES_PER_WORD = 20
"""As in Bergsma500."""
VALIDATION_DIVISOR = 5
"""One image in this many is held out for validation."""


def build_reference_row(language: str, word: str, concept_id: str) -> Caption:
    """Return a test row. Words that share a `concept_id` are translations of each other."""
    return Caption("", language, word, "test", concept_id)
