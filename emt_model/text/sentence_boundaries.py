"""Sentence segmentation of cased text, by ICU's rules and the language's abbreviations."""

from collections.abc import Iterator

import regex

from emt_model.text.language_profile import LanguageProfile
from emt_model.text.letter_case import convert_to_lowercase
from emt_model.text.normalization import Span

MAX_ABBREVIATION_LENGTH = 7
"""In characters. A period after a longer word ends a sentence, even if the word is unknown."""
MIN_FINAL_WORD_LENGTH = 3
"""In characters. Before a lowercase word, a period after a shorter one marks an abbreviation."""

_INNER_TERMINATOR_PATTERN = regex.compile(r"\p{Sentence_Terminal}.")
_UNCAPITALIZED_START_PATTERN = regex.compile(
    r"\.[\"'\p{Pf}\p{Pi}\p{Pe}]{0,3} ++\K[\p{Ll}\d]|\ufffc"
)
"""ICU continues a sentence at these characters. They are capitalized, and checked afterwards."""
_FINAL_WORD_PATTERN = regex.compile(r"(?r)(\w[\w.]{0,30})\. *+")
_FIRST_WORD_PATTERN = regex.compile(r"\w{0,30}")
_OPENING_QUOTE_PATTERN = regex.compile(r"(?<=[。！？])[“‘「『（]+$")


def find_sentences(text: str, profile: LanguageProfile) -> Iterator[Span]:
    """Yield the span of each sentence of the masked `text`, without surrounding spaces."""
    start = 0
    for end in [*_find_boundaries(text, profile), len(text)]:
        sentence = text[start:end]
        if length := len(sentence.strip()):
            start += len(sentence) - len(sentence.lstrip())
            yield Span(start, start + length)
        start = end


def _find_boundaries(text: str, profile: LanguageProfile) -> Iterator[int]:
    if not _INNER_TERMINATOR_PATTERN.search(text):
        return
    from icu4py.breakers import SentenceBreaker

    capitalized_text = _UNCAPITALIZED_START_PATTERN.sub("Ω", text)
    for start, end in SentenceBreaker(
        capitalized_text, f"{profile.language}@ss=standard"
    ).segments():
        if end < len(text) and _is_boundary(text, start, end, profile):
            # Without a space, ICU assigns the next sentence's opening mark to this sentence.
            opening_quote = _OPENING_QUOTE_PATTERN.search(text, start, end)
            yield opening_quote.start() if opening_quote else end


def _is_boundary(text: str, start: int, end: int, profile: LanguageProfile) -> bool:
    """Return whether the sentence that ICU finds from `start` to `end` does end there."""
    if not (match := _FINAL_WORD_PATTERN.match(text, start, end)):
        return True
    word, abbreviations = match[1], profile.tokenizer.abbreviations
    next_word = match[0] if (match := _FIRST_WORD_PATTERN.match(text, end)) else ""
    if (word.isdecimal() and "1" in abbreviations) or (len(word) == 1 and word.isalpha()):
        # An ordinal or an initial, unless the next word is capitalized only by its position.
        next_form = profile.forms.get(convert_to_lowercase(next_word, profile.language), "")
        return next_word[:1].isupper() and next_form.islower()
    if word in abbreviations or (word.isupper() and word.title() in abbreviations):
        return False
    if next_word[:1].islower() or next_word[:1].isdecimal():
        if f"{word} #NUMERIC_ONLY#" in abbreviations:  # Moses's notation for "No. 5"
            return False
        is_known = word.isupper() or convert_to_lowercase(word, profile.language) in profile.counts
        min_length = MIN_FINAL_WORD_LENGTH if next_word[0].islower() else 1
        is_long = len(word) > MAX_ABBREVIATION_LENGTH and "." not in word
        return is_long or word.isdecimal() or (is_known and len(word) >= min_length)
    return True
