"""The rules for cells that all table formats share: text, empty values, IDs and column names."""

import math
import re
import unicodedata
from decimal import Decimal

from emt_model.errors import UserError

NULL_MARKERS = frozenset(
    ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "nil", r"\n", "-", "–", "—", "?"]
)
"""What R, pandas, spreadsheets, databases and people write for an empty cell, in lowercase."""
SPLIT_BY_NAME = {
    **dict.fromkeys(["train", "training", "restval"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev", "development"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_FLOAT_ID_PATTERN = re.compile(r"(?:0|[1-9]\d{0,19})\.0+|[1-9](?:\.\d{1,19})?[eE]\+\d\d")
_GROUPED_ID_PATTERN = re.compile(r"[1-9]\d{0,2}(?:[, ]\d{3})+")
_FORMULA_ERRORS = frozenset(["#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#ERROR!", "#SPILL!"])
_INVISIBLE_CHARACTERS = "\ufeff\u200b\u200e\u200f"
_SURROGATE_PATTERN = re.compile("[\ud800-\udfff]")


def format_cell(value: object) -> str:
    """Return `value` as stripped text. Raise `UserError` if it is neither text nor a number.

    >>> [format_cell(value) for value in (" NA ", 200.0, 0.5, None, math.nan)]
    ['NA', '200', '0.5', '', '']
    """
    if isinstance(value, str):
        if not value.isascii() and (surrogate := _SURROGATE_PATTERN.search(value)):
            raise UserError(
                f"it has the unpaired surrogate {surrogate[0]!a}, half of an emoji or a rare "
                "character. Delete it."
            )
        if value in _FORMULA_ERRORS:
            raise UserError(f"a cell has the spreadsheet error {value} instead of its text.")
        return value.strip()
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return ""
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        raise UserError(f"a cell has the type {type(value).__name__}, but must be plain text.")
    return str(int(value)) if value == int(value) else str(value)


def is_null_marker(text: str) -> bool:
    """Return whether `text` denotes an empty ID or label. This never applies to a sentence."""
    return text.lower() in NULL_MARKERS


def normalize_id(text: str) -> str:
    """Return the canonical form of an ID, which a tool may have formatted as a number.

    >>> [normalize_id(text) for text in ("200.0", "1e+05", "1,300", "NA", "007", "1.10")]
    ['200', '100000', '1300', '', '007', '1.10']
    """
    if is_null_marker(text := unicodedata.normalize("NFKC", text).strip(_INVISIBLE_CHARACTERS)):
        return ""
    if _GROUPED_ID_PATTERN.fullmatch(text):
        return re.sub("[, ]", "", text)
    if _FLOAT_ID_PATTERN.fullmatch(text) and (number := Decimal(text)) == int(number):
        return str(int(number))
    return text


def normalize_column_name(name: str) -> str:
    """Return `name` in lowercase, with an underscore between its words.

    >>> normalize_column_name(" File Name "), normalize_column_name("Caption (pt-BR)")
    ('file_name', 'caption_pt_br')
    """
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).lower()))
