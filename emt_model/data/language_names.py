"""Recognition of language codes in the names of columns, sheets and files."""

import re
from collections.abc import Collection

from langcodes import Language

from emt_model.data.cells import SPLIT_BY_NAME, normalize_column_name
from emt_model.errors import UserError
from emt_model.text.languages import (
    is_registered_language,
    match_language,
    normalize_language_code,
)

_ABBREVIATIONS = (
    "all alt bak big bpe cap cat doc est img ind key lat may min msg new num old org out per raw "
    "set src sub tag tgt tmp tok txt uid url"
)
COMMON_ABBREVIATIONS = frozenset([*_ABBREVIATIONS.split(), *SPLIT_BY_NAME])
"""Three-letter words in names that are also language codes. They count only if requested."""
_TEXT_WORDS = "captions?|texts?|sentences?|descriptions?|translations?|words?|terms?"
_TEXT_COLUMN_PATTERN = re.compile(rf"(?:{_TEXT_WORDS})_(.+)|(.+)_(?:{_TEXT_WORDS})")


def parse_language_name(
    name: str, languages: Collection[str] | None, allow_rare_codes: bool = False
) -> str | None:
    """Return `name` as a canonical language code, or None if it is more likely a word.

    Most three-letter strings are registered codes. Unless it is among `languages`, or
    `allow_rare_codes` is true, one counts only if it has a two-letter equivalent or a subtag.

    >>> [parse_language_name(name, ["quz"]) for name in ("DEU", "quz", "url", "abc", "en_notes")]
    ['de', 'qu', None, None, None]
    """
    try:
        code = normalize_language_code(name)
    except UserError:
        return None
    if name.lower() in COMMON_ABBREVIATIONS:
        return code if code in (languages or ()) else None
    if not is_registered_language(code):
        return code if code in (languages or ()) else None
    is_rare_code = len(Language.get(name.strip()).to_tag()) == 3
    is_accepted = not is_rare_code or allow_rare_codes or match_language(code, languages or ())
    return code if is_accepted else None


def parse_column_language(name: str, languages: Collection[str] | None) -> str | None:
    """Return the language of a column named like `de`, `caption_de` or `Text (de)`, or None."""
    name = normalize_column_name(name)
    if match := _TEXT_COLUMN_PATTERN.fullmatch(name):
        name = match[1] or match[2]
    return parse_language_name(name, languages, allow_rare_codes=True)
