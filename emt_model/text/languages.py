"""Language codes: their canonical form, and which codes denote the same language."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from langcodes import Language
from langcodes.tag_parser import LanguageTagError

from emt_model.errors import UserError

LANGUAGE_CODE_PATTERN = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,6}")
MAX_EXCERPT_CHARACTERS = 40
"""Keeps the error message short if a whole caption is given as a code."""


class _Subtags(NamedTuple):
    language: str
    script: str
    """The given script, or else the most likely one."""
    qualifiers: frozenset[str]
    """The subtags after the language, as given."""


@lru_cache(maxsize=1024)
def normalize_language_code(code: str) -> str:
    """Return the shortest BCP 47 form of `code`. A two-letter language subtag is never replaced.

    >>> [normalize_language_code(code) for code in (" PT_br", "jpn", "eng_Latn", "cmn", "tl")]
    ['pt-BR', 'ja', 'en', 'zh', 'tl']
    >>> normalize_language_code("zh-Hans"), normalize_language_code("zh-hant")
    ('zh', 'zh-Hant')
    """
    message = f"{code[:MAX_EXCERPT_CHARACTERS]!r} is not a language code such as en, de or pt-BR."
    if not LANGUAGE_CODE_PATTERN.fullmatch(code := code.strip()):
        raise UserError(message)
    has_three_letters = len(re.split("[-_]", code)[0]) == 3
    try:
        tag = Language.get(code, normalize=has_three_letters)
    except LanguageTagError as error:
        raise UserError(message) from error
    if has_three_letters:
        tag = tag.prefer_macrolanguage()
    without_script = Language.make(tag.language, tag.extlangs, None, tag.territory, tag.variants)
    return (without_script if without_script.maximize().script == tag.script else tag).to_tag()


def is_registered_language(code: str) -> bool:
    """Return whether IANA's registry has every subtag of `code`.

    >>> is_registered_language("pt_br"), is_registered_language("jp"), is_registered_language("")
    (True, False, False)
    """
    try:
        return Language.get(normalize_language_code(code)).is_valid()
    except UserError:
        return False


def match_language(code: str, available_codes: Iterable[str]) -> str | None:
    """Return the one of `available_codes` that `code` selects, or None if none or several fit.

    A regional code selects its language, and a language selects its only available variant.

    >>> match_language("de-DE", ["en", "deu"]), match_language("pt", ["en", "pt-BR"])
    ('deu', 'pt-BR')
    >>> match_language("pt", ["pt-BR", "pt-PT"]), match_language("pt-PT", ["pt-BR"])
    (None, None)
    """
    subtags = _parse_subtags(code)
    candidates = {
        candidate: candidate_subtags.qualifiers
        for candidate in available_codes
        if (candidate_subtags := _parse_subtags(candidate)).language == subtags.language
    }
    qualifiers = subtags.qualifiers | {subtags.script}
    if broader_codes := [name for name, value in candidates.items() if value <= qualifiers]:
        return max(broader_codes, key=lambda name: len(candidates[name]))
    narrower_codes = [name for name, value in candidates.items() if value >= subtags.qualifiers]
    return narrower_codes[0] if len(narrower_codes) == 1 else None


def map_language_codes(
    codes: Collection[str], requested_languages: Collection[str] | None
) -> dict[str, str]:
    """Return the language that each of the `codes` in a data set counts as, omitting unused codes.

    A code in another script, or a broader one, counts only if nothing fits better. Without
    `requested_languages`, a language absorbs its variant if there is only one.

    >>> map_language_codes(["de", "de-DE", "pt-BR", "pt-PT"], None)
    {'de': 'de', 'de-DE': 'de', 'pt-BR': 'pt-BR', 'pt-PT': 'pt-PT'}
    >>> map_language_codes(["pt-BR", "pt-PT", "zh", "zh-Hant", "fr"], ["pt", "zh"])
    {'pt-BR': 'pt', 'pt-PT': 'pt', 'zh': 'zh'}
    """
    if not requested_languages:
        variants = {code: [other for other in codes if _is_within(other, code)] for code in codes}
        return {
            code: min(
                (other for other in codes if code in variants[other] and len(variants[other]) <= 2),
                key=len,
                default=code,
            )
            for code in codes
        }
    matches = {
        code: language for code in codes if (language := match_language(code, requested_languages))
    }
    covered_languages = {
        language for code, language in matches.items() if _is_within(code, language)
    }
    return {
        code: language
        for code, language in matches.items()
        if _is_within(code, language) or language not in covered_languages
    }


def _is_within(code: str, language: str) -> bool:
    """Return whether `code` is `language`, or a variant of it in the same script."""
    first, second = _parse_subtags(code), _parse_subtags(language)
    return (first.language, first.script) == (second.language, second.script) and (
        second.qualifiers <= first.qualifiers | {first.script}
    )


@lru_cache(maxsize=1024)
def _parse_subtags(code: str) -> _Subtags:
    tag = Language.get(normalize_language_code(code))
    language, *qualifiers = tag.to_tag().split("-")
    return _Subtags(language, tag.maximize().script or "", frozenset(qualifiers))
