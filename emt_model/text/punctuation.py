"""Conversion of a sentence's final punctuation to the target language."""

import unicodedata

import regex

UNSPACED_LANGUAGES = frozenset({"zh", "ja", "yue"})
"""These use full-width punctuation, and no space between sentences."""

is_final_punctuation = regex.compile(r"[\p{Terminal_Punctuation}…]+").fullmatch
_is_sentence_terminal = regex.compile(r"\p{Sentence_Terminal}").match

_ASCII_MARKS = {
    "QUESTION MARK": "?",
    "EXCLAMATION MARK": "!",
    "SEMICOLON": ";",
    "COLON": ":",
    "COMMA": ",",
}
"""Maps the end of a mark's Unicode name, which is the same in every script, to the ASCII mark."""
_IDEOGRAPHIC_MARKS = str.maketrans(".?!;:,", "。？！；：，")
_ARABIC_MARKS = str.maketrans("?;,", "؟؛،")
_ARABIC_PATTERN = regex.compile(r"\p{Arabic}")
_LANGUAGES_WITHOUT_FULL_STOP = frozenset({"th", "lo"})


def is_full_stop(token: str) -> bool:
    """Return whether `token` is the full stop of any script."""
    return len(token) == 1 and _convert_to_ascii(token) == "."


def convert_final_mark(mark: str, text: str, language: str, full_stop: str) -> str:
    """Return the source's final `mark` as it is written after `text` in `language`.

    `full_stop` is the one that the language's captions use, or empty if they have none.

    >>> convert_final_mark("？", "a dog", "en", "."), convert_final_mark(".", "कुत्ता", "hi", "।")
    ('?', '।')
    """
    mark = "".join(map(_convert_to_ascii, mark.replace(" ", "")))
    if mark == "." and language in _LANGUAGES_WITHOUT_FULL_STOP:
        return ""
    if language in UNSPACED_LANGUAGES or full_stop == "。":
        return mark if ".." in mark else mark.translate(_IDEOGRAPHIC_MARKS)
    if mark == ".":
        return full_stop or mark
    if language == "fr" and mark[0] in "?!;:":
        return f" {mark}"
    if language == "el":
        return mark.replace("?", ";")
    return mark.translate(_ARABIC_MARKS) if _ARABIC_PATTERN.match(text[-1:]) else mark


def _convert_to_ascii(character: str) -> str:
    if character.isascii() or character == "…" or not is_final_punctuation(character):
        return character
    name = unicodedata.name(character, "")
    default = "." if _is_sentence_terminal(character) else ","
    return next((mark for suffix, mark in _ASCII_MARKS.items() if name.endswith(suffix)), default)
