"""The distinction between single quotation marks and apostrophes that belong to a word."""

import regex

from emt_model.text.scripts import SPACED_WORD_CHARACTER

MAX_QUOTATION_LENGTH = 300
"""In characters. Two apostrophes that are further apart are not taken for a pair."""

_LETTER = SPACED_WORD_CHARACTER
_QUOTATION_PATTERN = regex.compile(
    rf"(?<!{_LETTER})['‘‚](?=[\w\ufffc])"
    rf"(?:[^'‘’‚]|(?<={_LETTER})['‘’](?={_LETTER})){{1,{MAX_QUOTATION_LENGTH}}}+"
    rf"(?<=\S)['‘’](?!{_LETTER})"
)
_APOSTROPHE_PATTERN = regex.compile(rf"(?<!\d)['‘’](?:(?<={_LETTER}.)|(?={_LETTER}))")


def find_single_quotations(text: str) -> list[tuple[int, int]]:
    """Return the indices of each opening single quotation mark and its closing mark.

    >>> find_single_quotations("the dogs' sign says 'it's late'")
    [(20, 30)]
    """
    return [(match.start(), match.end() - 1) for match in _QUOTATION_PATTERN.finditer(text)]


def find_letter_apostrophes(text: str) -> list[int]:
    """Return the index of each apostrophe that touches a word, except for quotation marks."""
    indices = [match.start() for match in _APOSTROPHE_PATTERN.finditer(text)]
    if not indices:
        return []
    quotation_indices = {index for pair in find_single_quotations(text) for index in pair}
    return [index for index in indices if index not in quotation_indices]
