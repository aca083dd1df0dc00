"""The keys by which terms and sentences are looked up, whatever tokenizer has split them."""

import unicodedata
from collections.abc import Sequence

import regex

from emt_model.text.letter_case import convert_to_lowercase
from emt_model.text.scripts import IDEOGRAPHIC, PHRASE_SPACED
from emt_model.text.spelling import fold_letters

_UNSPACED = rf"[\p{{P}}\p{{S}}{IDEOGRAPHIC[1:-1]}{PHRASE_SPACED[1:-1]}]"
_IGNORED_SPACE_PATTERN = regex.compile(rf" (?:(?<={_UNSPACED} )|(?={_UNSPACED}))")
_FULL_STOPS = ".。।۔։።"
_SEPARATOR = "\0"


def build_term_keys(terms: Sequence[str], language: str) -> list[str]:
    """Return the key of each of `terms`, which ignores case, spelling variants and a full stop.

    All terms are processed as one string, which is several times faster for a large glossary.

    >>> build_term_keys(["Hot  Dog.", "T - Shirt", "热 狗", "Straße"], "en")
    ['hot dog', 't-shirt', '热狗', 'strasse']
    """
    text = _SEPARATOR.join(term.replace(_SEPARATOR, " ") for term in terms)
    text = convert_to_lowercase(unicodedata.normalize("NFKC", text), language)
    text = _IGNORED_SPACE_PATTERN.sub("", " ".join(fold_letters(text).split()))
    return [key.strip().rstrip(_FULL_STOPS) for key in text.split(_SEPARATOR)] if terms else []


def build_term_key(term: str, language: str) -> str:
    return build_term_keys([term], language)[0]
