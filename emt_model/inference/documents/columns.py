"""Selection of the columns of a table to translate, and the names of the new columns."""

import re
from collections.abc import Sequence

from emt_model.data.cells import normalize_column_name
from emt_model.errors import UserError
from emt_model.inference.documents.request import DocumentRequest
from emt_model.text.languages import match_language

MAX_LISTED_COLUMNS = 20
"""Keeps an error message short."""
_NUMBER_PATTERN = re.compile(r"[0-9]{1,5}")
_LANGUAGE_KEY_PATTERN = re.compile(r"[a-z]{2,3}(_[a-z]{2}|_[a-z]{4})?")


class ColumnError(UserError):
    """No column of a table is selected. `column_names` are the valid choices."""

    def __init__(self, message: str, names: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.column_names = [name for name in names if name.strip()]


def find_named_columns(names: Sequence[str], request: DocumentRequest) -> list[int]:
    """Return the indices of the requested columns in the header `names`, or [] if one is missing.

    By default, the requested column is the one that is named after the source language.
    """
    keys = [_get_key(name) for name in names]
    if not request.columns:
        return [
            index
            for index, key in enumerate(keys)
            if _LANGUAGE_KEY_PATTERN.fullmatch(key) and match_language(key, [request.source])
        ]
    requested_keys = set(map(_get_key, request.columns))
    if not requested_keys <= set(keys) or all(map(_NUMBER_PATTERN.fullmatch, request.columns)):
        return []
    return [index for index, key in enumerate(keys) if key in requested_keys]


def find_numbered_columns(column_count: int, request: DocumentRequest) -> list[int]:
    """Return the indices of the columns requested by number, or [] if one is out of range.

    By default, the requested column is the only one.
    """
    if not request.columns:
        return [0] if column_count == 1 else []
    numbers = [
        int(column) if _NUMBER_PATTERN.fullmatch(column) else 0 for column in request.columns
    ]
    if not all(1 <= number <= column_count for number in numbers):
        return []
    return sorted({number - 1 for number in numbers})


def build_column_names(
    names: Sequence[str], column_indices: Sequence[int], request: DocumentRequest
) -> list[str]:
    """Return a new, unused name for each selected column: `caption_de`, or `de` for `en`."""
    used_keys = set(map(_get_key, names))
    source_suffix = re.compile(rf"(?:\A|(?<=[-_. ])){re.escape(request.source)}\Z", re.IGNORECASE)
    new_names = []
    for index in column_indices:
        name = names[index].strip()
        match = source_suffix.search(name)
        new_name = base_name = (name[: match.start()] if match else f"{name}_") + request.target
        number = 1
        while _get_key(new_name) in used_keys:
            number += 1
            new_name = f"{base_name}_{number}"
        used_keys.add(_get_key(new_name))
        new_names.append(new_name)
    return new_names


def build_column_error(names: Sequence[str], request: DocumentRequest) -> ColumnError:
    """Return the error for a table with the header `names`, in which no column was selected."""
    listed_names = [repr(name[:40]) for name in names if name.strip()][:MAX_LISTED_COLUMNS]
    choices = f"Select by name or by number from: {', '.join(listed_names)}."
    if not listed_names:
        return ColumnError(f"{request.file_name} has no cells with text.")
    if not request.columns:
        return ColumnError(
            f"{request.file_name}: no column is selected (--column). {choices}", names
        )
    keys = set(map(_get_key, names))
    missing = [name for name in request.columns if _get_key(name) not in keys]
    return ColumnError(
        f"{request.file_name} has no column {', '.join(map(repr, missing))}. {choices}", names
    )


def _get_key(name: str) -> str:
    return normalize_column_name(name) or name.strip()
