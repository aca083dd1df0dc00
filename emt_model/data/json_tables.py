"""Readers for JSON Lines, JSON arrays of objects, and COCO's caption format."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from emt_model.data.cells import normalize_column_name, normalize_id
from emt_model.data.report import IGNORED_INPUT, ValidationReport
from emt_model.data.table import Table
from emt_model.data.text_files import read_lines, read_text
from emt_model.errors import UserError

NESTED_COLUMNS_NAME = "translation"
"""Hugging Face's parallel corpora hold the language columns in an object of this name."""
COCO_STRUCTURE_KEYS = "id", "image_id"

type Record = dict[str, Any]


def _build_object(items: list[tuple[str, Any]]) -> Record:
    if len(record := dict(items)) < len(items):
        key = Counter(key for key, _ in items).most_common(1)[0][0]
        raise UserError(f"an object has the key {key!r} twice")
    return record


_DECODER = json.JSONDecoder(
    object_pairs_hook=_build_object,
    parse_int=str,
    parse_float=str,
    parse_constant=lambda _: None,
    strict=False,
)
"""Keeps numbers as written, and reads the nonstandard NaN and Infinity as null."""


def read_json_lines_table(path: Path, report: ValidationReport) -> Table:
    return _build_table(path, _parse_lines(path, report), "line", report)


def read_json_table(path: Path, report: ValidationReport) -> Table:
    """Return the annotations of a COCO file, or the objects of an array or of JSON Lines."""
    text = read_text(path)
    try:
        document = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and "\n" not in error.doc[: error.pos].strip():
            return read_json_lines_table(path, report)
        raise UserError(f"{path}, line {error.lineno} is not valid JSON: {error.msg}.") from error
    except RecursionError as error:
        raise UserError(f"{path} is nested too deeply to be a table.") from error
    except UserError as error:
        raise UserError(f"{path}: {error}.") from error
    if isinstance(document, list):
        return _build_table(path, enumerate(document, 1), "item", report)
    try:
        return _build_table(
            path, _join_coco_annotations(path, document, report), "annotation", report
        )
    except (KeyError, TypeError, AttributeError) as error:
        raise UserError(
            f"{path} must hold an array of objects, or COCO's format: images (id, file_name) and "
            "annotations (image_id, caption)."
        ) from error


def _parse_lines(path: Path, report: ValidationReport) -> Iterator[tuple[int, Any]]:
    for line_number, line in enumerate(read_lines(path), 1):
        if line := line.strip().removeprefix("\ufeff"):
            try:
                yield line_number, _DECODER.decode(line)
            except UserError as error:
                report.add_row_error(f"{path}, line {line_number}", f"{error}.")
            except (json.JSONDecodeError, RecursionError):
                yield line_number, None


def _join_coco_annotations(
    path: Path, document: Record, report: ValidationReport
) -> Iterator[tuple[int, Record]]:
    """Yield each caption annotation with its image's `file_name` and `split`."""
    images_by_id: dict[str, Record] = {}
    for image in document["images"]:
        first_image = images_by_id.setdefault(normalize_id(str(image["id"])), image)
        if first_image["file_name"] != image["file_name"]:
            raise UserError(
                f"{path}: the image id {image['id']} is repeated, for {first_image['file_name']} "
                f"and {image['file_name']}. Make the ids unique, or list the merged files "
                "separately."
            )
    other_annotation_count = 0
    for number, annotation in enumerate(document["annotations"], 1):
        if "caption" not in annotation and annotation.keys() & {"bbox", "category_id", "keypoints"}:
            other_annotation_count += 1
        elif image := images_by_id.get(normalize_id(str(annotation["image_id"]))):
            record = {"image": image["file_name"]}
            record |= {key: image[key] for key in ("split", "lang") if key in image}
            record |= {
                key: value for key, value in annotation.items() if key not in COCO_STRUCTURE_KEYS
            }
            yield number, record
        else:
            cause = f"no image has the id {annotation['image_id']}."
            report.add_row_error(f"{path}, annotation {number}", cause)
    if other_annotation_count:
        report.warnings[IGNORED_INPUT].append(
            f"{path}: {other_annotation_count:,} annotations without a caption, such as boxes"
        )


def _build_table(
    path: Path, records: Iterable[tuple[int, Any]], row_unit: str, report: ValidationReport
) -> Table:
    """Return a table with a column for each key that any of the numbered `records` has."""
    normalize_key = cache(normalize_column_name)
    rows: dict[int, Record] = {}
    for row_number, record in records:
        location = f"{path}, {row_unit} {row_number}"
        if not isinstance(record, dict):
            report.add_row_error(location, "it is not a JSON object.")
            continue
        if isinstance(record.get(NESTED_COLUMNS_NAME), dict):
            record |= record.pop(NESTED_COLUMNS_NAME)
        cells = {normalize_key(key): value for key, value in record.items()}
        if len(cells) < len(record):
            report.add_row_error(location, "two of its keys differ only in case or punctuation.")
        elif any(value not in (None, "") for value in cells.values()):
            rows[row_number] = cells
    names = list({name: None for cells in rows.values() for name in cells})

    def get_column(index: int) -> list[Any]:
        return [cells.get(names[index]) for cells in rows.values()]

    return Table(path, names, list(rows), get_column, row_unit)
