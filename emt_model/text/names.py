"""Detection of proper names, from their letter case and from what the model has seen."""

from functools import cache
from typing import TYPE_CHECKING

from emt_model.text.language_profile import LanguageProfile
from emt_model.text.normalization import Span
from emt_model.text.source_words import Word
from emt_model.text.subwords import BpeSegmenter

if TYPE_CHECKING:
    from babel import Locale

MIN_LEARNED_COUNT = 10
"""A capitalized word with this many occurrences, such as "Asian", has a learned translation."""
MIN_NOUN_COUNT = 2
"""Where nouns are capitalized, a word with this many occurrences is taken for a noun."""
MAX_MINOR_WORD_LENGTH = 3
"""In characters. Title case leaves articles and prepositions of this length in lowercase."""

_GERMAN_TITLES = frozenset({"Herr", "Herrn", "Frau"})
_GERMAN_DETERMINER_ENDINGS = ("e", "er", "en", "em", "ein")
"""After a determiner or an adjective, "Frau" and "Herr" are common nouns."""
_APOSTROPHE_TOKEN = "&apos;"


def protect_names(
    words: list[Word],
    text: str,
    marker_offsets: set[int],
    source: LanguageProfile,
    target: LanguageProfile,
) -> list[Word]:
    """Return `words` with each name as one protected word. Their spans refer to `text`.

    The words of a name are not merged across any of `marker_offsets`.
    """
    is_name = _find_names(words, source, target)
    if not any(is_name) or " ".join(word.token for word in words) in source.counts:
        return words
    merged_words: list[Word] = []
    for index, word in enumerate(words):
        if is_name[index] and index and is_name[index - 1]:
            gap = range(words[index - 1].span.end, word.span.start + 1)
            if len(gap) <= len(" ") + 1 and marker_offsets.isdisjoint(gap):
                word = word._replace(span=Span(merged_words.pop().span.start, word.span.end))
        if is_name[index]:
            name = text[word.span.start : word.span.end]
            word = word._replace(text=name, copy_text=name)
        merged_words.append(word)
    return merged_words


def _find_names(words: list[Word], source: LanguageProfile, target: LanguageProfile) -> list[bool]:
    is_capitalized = [word.text.lower() != word.text for word in words]
    is_name = [
        word.token.isalpha() and word.token not in source.counts
        and source.alphabet.isdisjoint(word.token)
        for word in words
    ]  # fmt: skip
    if not any(is_capitalized[1:]) and source.forms.get(words[0].token, "").islower():
        return is_name
    is_headline = _is_headline(words, source)
    for index, word in enumerate(words):
        if is_capitalized[index] and not is_name[index]:
            is_informative = not is_headline and (
                index > 0 or word.text[1:] != word.text[1:].lower()
            )
            is_name[index] = _is_name(word.token, is_informative, source, target)
    for index in range(1, len(words)):
        previous, word = words[index - 1], words[index]
        if is_name[index] and previous.token.isdecimal() and not word.text.istitle():
            is_name[index - 1] = True  # A unit such as "mW" stays with its number.
        if is_capitalized[index] and not is_headline:
            if title_length := _get_title_length(words, index, source):
                is_name[index - title_length : index + 1] = [True] * (title_length + 1)
            elif is_capitalized[index - 1] and not source.capitalizes_nouns:
                # A common word continues a name, as in "New York" and "Tom Baker".
                if is_name[index - 1] and word.token in source.forms:
                    is_name[index] = True
                elif is_name[index] and (index > 1 or previous.token not in source.counts):
                    is_name[index - 1] = True
        elif is_name[index - 1] and previous.span.end == word.span.start:
            # Moses splits "McDonald's" into three tokens in a language without such a clitic.
            is_name[index] |= _APOSTROPHE_TOKEN in (previous.token, word.token)
    return is_name


def _is_name(
    token: str, is_informative: bool, source: LanguageProfile, target: LanguageProfile
) -> bool:
    """Return whether the capitalized `token` is a name.

    `is_informative` is false if its position or the sentence's style explains the capital.
    """
    form, count = source.forms.get(token, ""), source.counts.get(token, 0)
    if form.islower() or count >= MIN_LEARNED_COUNT or len(token) == 1:
        return False
    if not source.capitalizes_nouns:
        if count and token in _get_capitalized_common_words(source.locale):
            return False
        return is_informative or bool(form)
    if target.forms.get(token, "")[:1].isupper() and not target.capitalizes_nouns:
        return True
    if count >= MIN_NOUN_COUNT or not (is_informative or form):
        return False
    if isinstance(source.vocabulary.subwords, BpeSegmenter):  # BPE segments every word.
        return not form and not source.find_head_form(token)
    return len(source.vocabulary.segment_tokens([token])) == 1


def _is_headline(words: list[Word], source: LanguageProfile) -> bool:
    """Return whether the sentence is in capitals or in title case."""
    common_word_count = 0
    for word in words[1:]:
        if word.text[:1].isupper():
            common_word_count += source.forms.get(word.token, "").islower()
        elif word.text.isalpha() and len(word.text) > MAX_MINOR_WORD_LENGTH:
            return False
    is_uppercase = all(word.text.isupper() for word in words if word.text.isalpha())
    return common_word_count > 1 or (is_uppercase and len(words) > 1)


def _get_title_length(words: list[Word], index: int, source: LanguageProfile) -> int:
    """Return the number of tokens in a title such as "Dr." directly before word `index`."""
    title = words[index - 1].text
    if title in _GERMAN_TITLES and source.language == "de":
        return int(index == 1 or not words[index - 2].token.endswith(_GERMAN_DETERMINER_ENDINGS))
    is_title = title.endswith(".") and title[:-1] in source.tokenizer.abbreviations
    is_initial = len(title) == len("B.")
    return int(is_title and title[0].isupper() and not (is_initial and source.capitalizes_nouns))


@cache
def _get_capitalized_common_words(locale: "Locale | None") -> frozenset[str]:
    """Return the lowercased names of languages, months and days, which are translated."""
    if locale is None:
        return frozenset()
    tables = locale.languages, locale.months["format"]["wide"], locale.days["format"]["wide"]
    return frozenset(name.lower() for table in tables for name in table.values())
