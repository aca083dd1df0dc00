"""Number formats from CLDR."""

import unicodedata
from functools import cache
from typing import TYPE_CHECKING

import regex

from emt_model.text.languages import normalize_language_code

if TYPE_CHECKING:
    from babel import Locale

_QUANTITY_PATTERN = regex.compile(
    r"([-+−]?\p{Sc}?)(\d++(?:[.,'’٫٬ \u00a0\u202f]\d++)*+)([^\d]*|[-–]\d.*)"
)
"""A prefix, a number, and either a unit or the end of a range."""
_AMBIGUOUS_PATTERN = regex.compile(r"\d++[.,]\d++")
_GROUP_SYMBOL_VARIANTS = {
    "\u00a0": " \u00a0\u202f",
    "\u202f": " \u00a0\u202f",
    "’": "'’",
    "'": "'’",
}


@cache
def find_locale(language_code: str) -> "Locale | None":
    """Return the CLDR locale of `language_code` or of its language, or None if there is none."""
    from babel import Locale, UnknownLocaleError

    code = normalize_language_code(language_code)
    for candidate in (code, code.split("-")[0]):
        try:
            return Locale.parse(candidate, sep="-")
        except (UnknownLocaleError, ValueError):
            continue
    return None


def groups_digits_with_spaces(locale: "Locale | None") -> bool:
    """Return whether `locale` writes one thousand as `1 000`."""
    return locale is not None and _get_separators(locale)[0].isspace()


def convert_number(text: str, source: "Locale | None", target: "Locale | None") -> str | None:
    """Return the quantity `text` with the separators of `target`, or None if it is ambiguous.

    Text that is not a quantity, such as a time or a date, is returned unchanged.

    >>> en, de = find_locale("en"), find_locale("de")
    >>> [convert_number(text, en, de) for text in ("$1,200.50", "1.5-2.5kg", "1.2.3", "2,5")]
    ['$1.200,50', '1,5-2,5kg', '1.2.3', None]
    """
    if not (match := _QUANTITY_PATTERN.fullmatch(text)):
        return text
    prefix, number, suffix = match.groups()
    if any(map(str.isdecimal, suffix)):
        range_end = _QUANTITY_PATTERN.fullmatch(suffix[1:])
        if not range_end or any(map(str.isdecimal, range_end[3])):
            return text
        if (converted_end := convert_number(suffix[1:], source, target)) is None:
            return None
        suffix = suffix[0] + converted_end
    converted_number = _convert_separators(number, source, target)
    return None if converted_number is None else prefix + converted_number + suffix


def _convert_separators(
    number: str, source: "Locale | None", target: "Locale | None"
) -> str | None:
    if source and target:
        group, decimal = _get_separators(source)
        groups = regex.escape(_GROUP_SYMBOL_VARIANTS.get(group, group))
        pattern = (
            rf"(?:(\d+)|((?!0)\d{{1,3}})(?:[{groups}٬](\d{{2,3}}))*[{groups}٬](\d{{3}}))"
            rf"(?:[{regex.escape(decimal)}٫](\d+))?"
        )
        if match := regex.fullmatch(pattern, number):
            group, decimal = _get_separators(target)
            integer_part = group.join(part for i in range(1, 5) for part in match.captures(i))
            converted = decimal.join(filter(None, [integer_part, match[5]]))
            return regex.sub(r"\d", lambda digit: str(unicodedata.decimal(digit[0], 0)), converted)
    return None if _AMBIGUOUS_PATTERN.fullmatch(number) else number


def _get_separators(locale: "Locale") -> tuple[str, str]:
    """Return the group separator and the decimal separator of `locale`."""
    from babel.numbers import get_decimal_symbol, get_group_symbol

    return get_group_symbol(locale), get_decimal_symbol(locale)
