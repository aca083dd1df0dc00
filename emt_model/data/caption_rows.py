"""Conversion of one table's rows into captions."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from emt_model.data.caption_columns import CaptionColumns, assign_columns
from emt_model.data.cells import SPLIT_BY_NAME, format_cell, is_null_marker, normalize_id
from emt_model.data.file_names import find_directory_language, get_stem, split_language_suffix
from emt_model.data.flickr_tokens import remove_caption_number
from emt_model.data.language_names import parse_language_name
from emt_model.data.report import INFERRED_VALUES, ValidationReport
from emt_model.data.table import Table
from emt_model.errors import UserError
from emt_model.text.languages import normalize_language_code

MAX_CAPTION_CHARACTERS = 1000
"""Far above the length of a caption. A longer cell usually indicates a malformed table."""
CODES_LIKE_NULL_MARKERS = "na", "nan"
"""Nauru and Min Nan. They are languages only in lowercase."""


class Caption(NamedTuple):
    """One row of the captions table."""

    image: str
    lang: str
    caption: str
    split: str = ""
    """train, val or test. If empty, the split stage assigns one."""
    pair: str = ""
    """An ID shared by captions that serve as each other's references."""
    location: str = ""
    """The file and row, for error messages about a user's data."""
    tokens: str = ""
    """Space-separated tokens, if the corpus is pretokenized."""


def iterate_captions(
    table: Table, languages: Collection[str] | None, report: ValidationReport
) -> Iterator[Caption]:
    """Yield the captions of the valid rows of `table`, and add the other rows to `report`."""
    columns = assign_columns(table, languages, report)
    default_language = _find_table_language(table, languages)
    if columns.lang is None and not any(columns.texts.values()) and not default_language:
        stem = get_stem(table.path)
        raise UserError(
            f"{table.name} has no lang column. Add one, or name the file "
            f"{stem}.en{table.path.name.removeprefix(stem)}, with its language code instead of en."
        )
    uses_default_language = has_implicit_pairs = False
    indices = columns.image, columns.lang, columns.split, columns.pair, *columns.texts
    for location, cells in table.iterate_rows(indices):
        try:
            captions = _parse_row(location, cells, columns)
            if captions and not captions[0].lang:
                if not default_language:
                    raise UserError("lang is empty.")
                uses_default_language = True
                captions = [row._replace(lang=default_language) for row in captions]
        except UserError as error:
            report.add_row_error(location, error)
            continue
        if columns.pair is None and 1 < len(captions) == len({row.lang for row in captions}):
            has_implicit_pairs = True
            pair_id = _compute_pair_id(captions)
            captions = [row._replace(pair=pair_id) for row in captions]
        yield from captions
    if uses_default_language:
        report.warnings[INFERRED_VALUES].append(
            f"{table.name}: the language is {default_language}, from the name"
        )
    if has_implicit_pairs:
        report.warnings[INFERRED_VALUES].append(
            f"{table.name}: the captions of a row are translations of each other. "
            "If they are not, add an empty column named pair."
        )


def _find_table_language(table: Table, languages: Collection[str] | None) -> str | None:
    return (
        parse_language_name(table.sheet_name, languages)
        or split_language_suffix(table.path, languages)[1]
        or find_directory_language(table.path, languages)
    )


def _parse_row(location: str, cells: Sequence[Any], columns: CaptionColumns) -> list[Caption]:
    """Return the captions in `cells`: image, lang, split, pair, and then `columns.texts`."""
    image, language, split, pair = map(format_cell, cells[:4])
    if is_null_marker(language) and language not in CODES_LIKE_NULL_MARKERS:
        language = ""
    if is_null_marker(split):
        split = ""
    elif split.lower() not in SPLIT_BY_NAME:
        raise UserError(f"the split is {split[:40]!r}, not train, val or test.")
    image, split = remove_caption_number(image), SPLIT_BY_NAME.get(split.lower(), "")
    language, pair = language and normalize_language_code(language), normalize_id(pair)
    captions = []
    for column_language, cell in zip(columns.texts.values(), cells[4:], strict=True):
        texts = _list_texts(cell)
        if column_language:
            texts = [text for text in texts if not is_null_marker(text)]
        elif not texts and (image or language or pair):
            texts = [""]  # validation reports the empty caption
        captions += [
            Caption(image, column_language or language, text, split, pair, location)
            for text in texts
        ]
    return captions


def _list_texts(cell: Any) -> list[str]:
    """Return the nonempty captions in a cell, which may hold a list or Crossmodal-3600's object."""
    if isinstance(cell, dict) and "caption" in cell:
        cell = cell["caption"]
    return [text for text in map(format_cell, cell if isinstance(cell, list) else [cell]) if text]


def _compute_pair_id(captions: list[Caption]) -> str:
    """Return an ID that depends only on the content, so it is unique across files."""
    content = repr(sorted((row.image, row.lang, row.caption) for row in captions))
    return hashlib.sha256(content.encode()).hexdigest()[:16]
