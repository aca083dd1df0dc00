"""The role of each column of a caption table."""

import re
from collections.abc import Collection, Sequence
from difflib import get_close_matches
from itertools import islice
from typing import NamedTuple

from emt_model.data.cells import SPLIT_BY_NAME, is_null_marker, normalize_column_name
from emt_model.data.language_names import parse_column_language
from emt_model.data.report import INFERRED_VALUES, ValidationReport
from emt_model.data.table import Table, TableSchema
from emt_model.errors import UserError

COLUMN_NAMES = {
    "image": "image filename imagepath imagename imagefile filepath file img images picture photo "
    "path imageid imagekey",
    "lang": "lang language langcode languagecode locale",
    "caption": "caption captions text sentence sentences description comment",
    "split": "split",
    "pair": "pair pairid pairs pairkey pairno pairnumber translationid",
}
"""The accepted names of each column, without underscores, in decreasing precedence."""
SPLIT_COLUMN_NAMES = "splits", "set", "subset", "partition", "datasetsplit", "istest", "istrain"
"""Refused if their values are not split names, since ignoring them would train on test rows."""
MIN_NAME_SIMILARITY = 0.75
"""Of difflib's ratio. It admits a misspelling such as `spilt`, but not `path` for `pair`."""
SAMPLE_SIZE = 1000
"""The number of nonempty cells by which the content of a column is classified."""
_LABEL_PATTERN = re.compile(r"[!-~]+")
_IDENTIFIER_PATTERN = re.compile(r"(?=.*\d)[!-~]+|true|false|yes|no", re.IGNORECASE)


class CaptionColumns(NamedTuple):
    """Column indices. None means that the table lacks the column."""

    image: int | None
    lang: int | None
    split: int | None
    pair: int | None
    texts: dict[int, str | None]
    """Each column of captions, with its language if its name states one."""


def build_caption_schema(languages: Collection[str] | None) -> TableSchema:
    def find_text_columns(names: Sequence[str]) -> Collection[int]:
        if _find_column(names, "image") is None:
            return ()
        return _select_text_columns(names, _find_language_columns(names, languages))

    return TableSchema(
        find_text_columns, "the columns image, lang, caption, or image and one for each language"
    )


def assign_columns(
    table: Table, languages: Collection[str] | None, report: ValidationReport
) -> CaptionColumns:
    """Return the role of each column, and add the renamed and the ignored columns to `report`."""
    names = table.column_names
    _reject_duplicate_columns(table)
    indices = {role: _find_column(names, role) for role in ("image", "lang", "split", "pair")}
    language_columns = {
        index: code
        for index, code in _find_language_columns(names, languages).items()
        if _contains_text(
            table, index, is_rare_code=len(code) == 3 and code not in (languages or ())
        )
    }
    if not (texts := _select_text_columns(names, language_columns)):
        raise UserError(f"{table.name} has no column caption, and no language column with text.")
    if any(texts.values()):
        indices["lang"] = None
    unused_indices = [
        index for index in range(len(names)) if index not in (*indices.values(), *texts)
    ]
    if indices["split"] is None:
        indices["split"] = next((i for i in unused_indices if _contains_splits(table, i)), None)
    _reject_similar_names(
        table, unused_indices, [role for role in indices if indices[role] is None]
    )

    roles = {index: role for role, index in indices.items() if index is not None}
    roles |= {index: code or "caption" for index, code in texts.items()}
    report.warnings[INFERRED_VALUES] += [
        f"{table.name}: the column {names[index]} is read as {role}"
        for index, role in roles.items()
        if normalize_column_name(names[index]) != role
    ]
    table.report_ignored_columns(roles, report)
    return CaptionColumns(**indices, texts=texts)


def _build_name_key(name: str) -> str:
    return normalize_column_name(name).replace("_", "")


def _find_column(names: Sequence[str], role: str) -> int | None:
    keys = [_build_name_key(name) for name in names]
    return next((keys.index(key) for key in COLUMN_NAMES[role].split() if key in keys), None)


def _find_language_columns(
    names: Sequence[str], languages: Collection[str] | None
) -> dict[int, str]:
    """Return the columns named after a language, unless `caption` or `lang` takes precedence."""
    has_caption_and_lang = None not in (_find_column(names, "caption"), _find_column(names, "lang"))
    if has_caption_and_lang or "caption" in map(_build_name_key, names):
        return {}
    return {
        index: code
        for index, name in enumerate(names)
        if (code := parse_column_language(name, languages))
    }


def _select_text_columns(
    names: Sequence[str], language_columns: dict[int, str]
) -> dict[int, str | None]:
    if language_columns or (caption_index := _find_column(names, "caption")) is None:
        return dict(language_columns)
    return {caption_index: None}


def _sample_cells(table: Table, index: int) -> list[str]:
    if index in table.binary_columns:
        return []
    texts = (str(cell).strip() for cell in table.get_column(index))
    return list(islice((text for text in texts if not is_null_marker(text)), SAMPLE_SIZE))


def _contains_text(table: Table, index: int, is_rare_code: bool) -> bool:
    """Distinguish a language column from one such as `id` (Indonesian) or `age` (Angal).

    Under a rare code, single ASCII words count as labels rather than as text.
    """
    cells = _sample_cells(table, index)
    pattern = _LABEL_PATTERN if is_rare_code else _IDENTIFIER_PATTERN
    return 2 * sum(bool(pattern.fullmatch(cell)) for cell in cells) < len(cells)


def _contains_splits(table: Table, index: int) -> bool:
    cells = _sample_cells(table, index)
    return 2 * sum(cell.lower() in SPLIT_BY_NAME for cell in cells) > len(cells)


def _reject_duplicate_columns(table: Table) -> None:
    keys = [_build_name_key(name) for name in table.column_names]
    for role in COLUMN_NAMES:
        index = _find_column(table.column_names, role)
        if index is not None and keys.count(keys[index]) > 1:
            raise UserError(f"{table.name} has a duplicate column {keys[index]}.")


def _reject_similar_names(
    table: Table, unused_indices: list[int], missing_roles: list[str]
) -> None:
    for index in unused_indices:
        key = _build_name_key(name := table.column_names[index])
        roles = get_close_matches(key, missing_roles, n=1, cutoff=MIN_NAME_SIMILARITY)
        if key in SPLIT_COLUMN_NAMES and "split" in missing_roles:
            roles = ["split"]
        if roles and _sample_cells(table, index):
            values = ", with the values train, val and test" if roles == ["split"] else ""
            raise UserError(
                f"{table.name} has the column {name}. Did you mean {roles[0]!r}{values}? "
                "If not, rename or remove it."
            )
