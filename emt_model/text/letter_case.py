"""Case mapping, with the tailorings of Turkic languages and Dutch."""

import regex

_DOTLESS_I_LANGUAGES = frozenset({"tr", "az", "crh", "gag"})
_FIRST_LETTER_PATTERN = regex.compile(r"['‘’ʻʼ]?(\p{Ll})")


def convert_to_lowercase(text: str, language: str) -> str:
    """Return `text` in lowercase. The result has the same length.

    >>> convert_to_lowercase("IŞIK İKİ", "tr"), convert_to_lowercase("IŞIK İKİ", "en")
    ('ışık iki', 'işik iki')
    """
    if language in _DOTLESS_I_LANGUAGES:
        text = text.replace("I", "ı")
    return text.replace("İ", "i").lower()


def convert_to_uppercase(text: str, language: str) -> str:
    """Return `text` in uppercase."""
    return (text.replace("i", "İ") if language in _DOTLESS_I_LANGUAGES else text).upper()


def capitalize_word(word: str, language: str) -> str:
    """Return `word` with its first letter in title case, and the others unchanged.

    >>> capitalize_word("iki", "tr"), capitalize_word("ijs", "nl"), capitalize_word("'oku", "to")
    ('İki', 'IJs', "'Oku")
    """
    if language == "nl" and word.startswith("ij"):
        return "IJ" + word[2:]
    if not (match := _FIRST_LETTER_PATTERN.match(word)):
        return word
    letter = "İ" if match[1] == "i" and language in _DOTLESS_I_LANGUAGES else match[1].title()
    return word[: match.start(1)] + letter + word[match.end() :]
