"""Spelled-out cardinal numbers, from CLDR's rule-based number formats."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import regex

from emt_model.text.language_profile import LanguageProfile
from emt_model.text.spelling import fold_spelling

VALUES = (*range(101), *range(200, 1000, 100), *range(1000, 10_001, 1000))
"""Larger or less round numbers are written in digits, or as a sequence of these."""
MIN_ARTICLE_RATIO = 0.02
"""If the words for 1 exceed this share of all tokens, they are also the indefinite article."""
MIN_HOMOGRAPH_VALUE = 6
"""From here on, a number word that is more frequent than that for 3 has another meaning too."""

_CLASSIFIED_NUMERAL_PATTERN = regex.compile(
    r"(\p{Han}{1,3}?)([个個名位只隻条條辆輛人匹头頭张張把件棵群对對支座本台枚羽つ]人?)"
)
"""A numeral and its classifier, which the Chinese and Japanese tokenizers keep together."""


class NumberMention(NamedTuple):
    start: int
    end: int
    value: int
    classifier: str = ""


class NumberWords:
    """The number words of one language. It has none if CLDR does not cover the language."""

    def __init__(self, profile: LanguageProfile) -> None:
        self._profile, self.language = profile, profile.language
        self._spellings = _load_spellings(profile.language)
        self._values = {
            _build_key(spelling): value
            for value, spellings in self._spellings.items()
            for spelling in spellings
        }
        self._prefixes = {key[:end] for key in self._values for end in range(1, len(key) + 1)}
        self._counts = dict.fromkeys(VALUES, 0)
        self._numeral_counts: dict[str, int] = {}
        for token, count in profile.counts.items():
            for mention in self.find_mentions([token]):
                numeral = _build_key(token.removesuffix(mention.classifier))
                self._numeral_counts[numeral] = self._numeral_counts.get(numeral, 0) + count
                self._counts[mention.value] += count
        self._has_article = self._counts[1] > MIN_ARTICLE_RATIO * sum(profile.counts.values())

    def find_mentions(self, tokens: Sequence[str]) -> Iterator[NumberMention]:
        """Yield the longest non-overlapping runs of `tokens` that spell a number."""
        start = 0
        while start < len(tokens):
            mention, key = None, ""
            for end in range(start + 1, len(tokens) + 1):
                token_key = _build_key(tokens[end - 1])
                if not (key := key + token_key) or key not in self._prefixes:
                    break
                if token_key and key in self._values:
                    mention = NumberMention(start, end, self._values[key])
            if not mention and (match := _CLASSIFIED_NUMERAL_PATTERN.fullmatch(tokens[start])):
                value = self._values.get(match[1])
                mention = (
                    None if value is None else NumberMention(start, start + 1, value, match[2])
                )
            if mention:
                yield mention
            start = mention.end if mention else start + 1

    def is_ambiguous(self, value: int) -> bool:
        """Return whether the word for `value` is also an article or another frequent word."""
        if value < MIN_HOMOGRAPH_VALUE:
            return value == 1 and self._has_article
        return self._counts[value] > self._counts[3] > 0

    def spell_number(self, value: int, classifier: str = "") -> list[str]:
        """Return the tokens of the form of `value` that the captions use most, if there is any."""
        spelling = max(
            self._spellings.get(value, []),
            key=lambda spelling: self._numeral_counts.get(_build_key(spelling), 0),
            default=None,
        )
        tokens = self._profile.tokenizer.tokenize(spelling + classifier) if spelling else []
        return [self._profile.get_usual_spelling(token) for token in tokens]


def _build_key(text: str) -> str:
    return fold_spelling(text.replace(" ", "").replace("-", ""))


@cache
def _load_spellings(language: str) -> dict[int, list[str]]:
    """Map each of `VALUES` to its cardinal forms in `language`, the default form first."""
    from unicode_rbnf import RbnfEngine
    from unicode_rbnf.engine import RbnfError

    try:
        engine = RbnfEngine.for_language(language)
        results = {value: engine.format_number(value) for value in VALUES}
    except (ValueError, RbnfError):
        return {}
    return {
        value: [text.lower() for text in (result.text, *result.text_by_ruleset.values())]
        for value, result in results.items()
    }
