"""A reader for the user's caption files. docs/own-data.md describes the formats."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from emt_model.data.caption_columns import build_caption_schema
from emt_model.data.caption_rows import Caption, iterate_captions
from emt_model.data.cells import is_null_marker
from emt_model.data.file_names import find_split_name
from emt_model.data.flickr_tokens import read_token_table
from emt_model.data.parquet_tables import ImageWriter
from emt_model.data.report import (
    IGNORED_INPUT,
    INFERRED_VALUES,
    SUSPICIOUS_INPUT,
    ValidationReport,
)
from emt_model.data.table import Table
from emt_model.data.table_reader import TABLE_SUFFIXES, get_format_suffix, read_tables
from emt_model.errors import UserError
from emt_model.text.languages import is_registered_language, map_language_codes

IMAGEFOLDER_STEM = "metadata"
"""In Hugging Face's imagefolder layout, image names are relative to the table of this name."""
MAX_LANGUAGE_COUNT = 500
"""More distinct codes than this indicate a column that holds something else."""


def read_captions(
    paths: Sequence[Path],
    report: ValidationReport,
    languages: Collection[str] | None = None,
    image_directory: Path | None = None,
    write_image: ImageWriter | None = None,
) -> list[Caption]:
    """Return the captions in `paths`, only in `languages` if given.

    Unreadable rows, and whatever is ignored or inferred, go to `report`. The image names of an
    imagefolder table become relative to `image_directory`.
    """
    tables = [
        table
        for path in paths
        for file_path in _list_caption_files(path)
        for table in _read_caption_tables(file_path, languages, report, write_image)
    ]
    split_names = [
        find_split_name(Path(table.sheet_name)) or find_split_name(table.path) for table in tables
    ]
    if "train" not in split_names or not {"val", "test"} & set(split_names):
        split_names = [""] * len(tables)
    captions: list[Caption] = []
    previous_rows: set[tuple[str, ...]] = set()
    for table, split_name in zip(tables, split_names, strict=True):
        if not table.row_numbers:
            report.warnings[IGNORED_INPUT].append(f"{table.name}: it has no rows")
            continue
        rows = list(iterate_captions(table, languages, report))
        rows = _apply_table_path(rows, table, split_name, image_directory, report)
        new_rows = [row for row in rows if row[:5] not in previous_rows]
        if repeated_count := len(rows) - len(new_rows):
            report.warnings[IGNORED_INPUT].append(
                f"{table.name}: {repeated_count:,} captions that an earlier file has too"
            )
        if table is not tables[-1]:
            previous_rows.update(row[:5] for row in new_rows)
        captions += new_rows
    return _select_languages(captions, languages, report)


def _list_caption_files(path: Path) -> Iterator[Path]:
    """Yield `path`, or the Parquet shards and imagefolder tables in the directory `path`."""
    if not path.is_dir():
        yield path
        return
    candidates = {*path.rglob("[!.]*.parquet"), *path.rglob(f"{IMAGEFOLDER_STEM}*")}
    file_paths = sorted(file for file in candidates if get_format_suffix(file) in TABLE_SUFFIXES)
    if not file_paths:
        raise UserError(f"{path} is a directory with no Parquet file and no metadata table.")
    yield from file_paths


def _read_caption_tables(
    path: Path,
    languages: Collection[str] | None,
    report: ValidationReport,
    write_image: ImageWriter | None,
) -> list[Table]:
    if table := read_token_table(path, report):
        return [table]
    return read_tables(path, build_caption_schema(languages), report, write_image)


def _apply_table_path(
    rows: list[Caption],
    table: Table,
    split_name: str,
    image_directory: Path | None,
    report: ValidationReport,
) -> list[Caption]:
    """Return `rows` with the split and the image subdirectory that the table's path implies."""
    if split_name and not any(row.split for row in rows):
        message = f"{table.name}: the split is {split_name}, from the name"
        report.warnings[INFERRED_VALUES].append(message)
        rows = [row._replace(split=split_name) for row in rows]
    if image_directory and table.path.name.startswith(IMAGEFOLDER_STEM):
        directory, root = table.path.parent.resolve(), image_directory.resolve()
        if root in directory.parents:
            prefix = f"{directory.relative_to(root).as_posix()}/"
            rows = [
                row
                if is_null_marker(row.image) or row.image.startswith(prefix)
                else row._replace(image=prefix + row.image)
                for row in rows
            ]
    return rows


def _select_languages(
    captions: list[Caption], languages: Collection[str] | None, report: ValidationReport
) -> list[Caption]:
    """Return the captions in `languages`, with variants such as de-DE merged into them."""
    if len(row_counts := Counter(row.lang for row in captions)) > MAX_LANGUAGE_COUNT:
        raise UserError(f"The captions have over {MAX_LANGUAGE_COUNT} different language codes.")
    language_by_code = map_language_codes(row_counts, languages)
    for code, row_count in row_counts.items():
        subject = f"{row_count:,} captions in {code}"
        if code not in language_by_code:
            report.warnings[IGNORED_INPUT].append(f"{subject}, which is not among the languages")
        elif language_by_code[code] != code:
            report.warnings[INFERRED_VALUES].append(f"{subject} count as {language_by_code[code]}")
        elif not is_registered_language(code):
            report.warnings[SUSPICIOUS_INPUT].append(
                f"{subject}, which is not a registered language code, get the default tokenizer."
            )
    return [
        row if row.lang == language else row._replace(lang=language)
        for row in captions
        if (language := language_by_code.get(row.lang))
    ]
