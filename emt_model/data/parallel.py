"""A reader for parallel text: tables with a column for each language, or line-aligned files."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from emt_model.data.cells import format_cell
from emt_model.data.delimited import find_header
from emt_model.data.file_names import find_directory_language, get_stem, split_language_suffix
from emt_model.data.language_names import parse_column_language
from emt_model.data.report import IGNORED_INPUT, INFERRED_VALUES, ValidationReport
from emt_model.data.table import Table, TableSchema
from emt_model.data.table_reader import TABLE_SUFFIXES, get_format_suffix, read_tables
from emt_model.data.text_files import read_lines
from emt_model.errors import UserError
from emt_model.text.languages import map_language_codes, match_language

UNNAMED_SET = "text"
"""The name of files such as en.txt and de.txt, unless their directory provides one."""

type ParallelText = dict[str, list[str]]
"""Lists of equal length, by language. "" stands for a missing sentence."""


def read_parallel_sets(
    paths: Iterable[Path], languages: Sequence[str], report: ValidationReport
) -> dict[str, ParallelText]:
    """Return the parallel text in `paths` by name. Each set has two or more of `languages`.

    A table is one set. So are line-aligned files whose names differ only in a language code.
    The caller must call `report.raise_on_errors` afterwards, since unreadable rows are omitted.
    """
    sets: dict[str, ParallelText] = defaultdict(dict)
    sources: dict[str, dict[str, Path]] = defaultdict(dict)
    resolved_paths = set()
    for path in paths:
        if (resolved_path := path.resolve()) in resolved_paths:
            report.warnings[IGNORED_INPUT].append(f"{path}: it is listed twice, and is used once")
            continue
        resolved_paths.add(resolved_path)
        name, columns = _read_file(path, languages, report)
        if repeated_languages := sets[name].keys() & columns.keys():
            first_path = sources[name][min(repeated_languages)]
            raise UserError(f"{first_path} and {path} are both named {name}. Rename one.")
        sets[name] |= columns
        sources[name] |= dict.fromkeys(columns, path)
    return {
        name: _align_columns(columns, sources[name], report)
        for name, columns in sets.items()
        if columns
    }


def _read_file(
    path: Path, languages: Sequence[str], report: ValidationReport
) -> tuple[str, ParallelText]:
    """Return the name of the set that `path` belongs to, and its sentences."""
    schema = TableSchema(
        lambda names: (
            indices if len(indices := match_language_columns(names, languages)) > 1 else ()
        ),
        f"columns for two of the languages {', '.join(languages)}",
    )
    suffix = get_format_suffix(path)
    if suffix == ".txt" or suffix not in TABLE_SUFFIXES:
        name, code = split_language_suffix(path, languages)
        if code := code or find_directory_language(path, languages):
            lines = read_lines(path)
            if suffix != ".txt" or not find_header(lines[:1], schema.find_text_columns):
                if not (language := match_language(code, languages)):
                    raise UserError(
                        f"{path} is named as {code}, but the languages are {', '.join(languages)}."
                    )
                name = name or path.parent.name.strip(".") or UNNAMED_SET
                return name, {language: [line.strip() for line in lines]}
    if suffix not in TABLE_SUFFIXES:
        suffixes = ", ".join([*(f".{language}" for language in languages), *TABLE_SUFFIXES])
        raise UserError(f"{path} must end in one of {suffixes}.")

    error_count = sum(map(len, report.errors.values()))
    tables = read_tables(path, schema, report)
    parts = [_read_columns(table, languages, report) for table in tables if table.row_numbers]
    columns: ParallelText = {language: [] for part in parts for language in part}
    for part in parts:
        row_count = max(map(len, part.values()))
        for language, sentences in columns.items():
            sentences += part.get(language, [""] * row_count)
    if not any(map(any, columns.values())):
        if error_count == sum(map(len, report.errors.values())):
            raise UserError(f"{path} has no sentences.")
        columns = {}
    return get_stem(path), columns


def match_language_columns(column_names: Sequence[str], languages: Sequence[str]) -> dict[int, str]:
    """Return the language of each column. A variant such as pt-BR yields to a column pt."""
    codes = {
        index: code
        for index, name in enumerate(column_names)
        if (code := parse_column_language(name, languages))
    }
    language_by_code = map_language_codes(list(codes.values()), languages)
    return {
        index: language
        for index, code in codes.items()
        if (language := language_by_code.get(code))
        and (code == language or language not in codes.values())
    }


def _read_columns(table: Table, languages: Sequence[str], report: ValidationReport) -> ParallelText:
    language_by_index = match_language_columns(table.column_names, languages)
    name_by_language: dict[str, str] = {}
    for index, language in language_by_index.items():
        name = table.column_names[index]
        if language in name_by_language:
            raise UserError(
                f"{table.name} has two columns for {language}: "
                f"{name_by_language[language]} and {name}. Rename or remove one."
            )
        name_by_language[language] = name
        if name.lower() != language.lower():
            report.warnings[INFERRED_VALUES].append(
                f"{table.name}: the column {name} is {language}"
            )
    table.report_ignored_columns(language_by_index, report)
    rows = []
    for location, cells in table.iterate_rows(language_by_index):
        try:
            rows.append([format_cell(cell) for cell in cells])
        except UserError as error:
            report.add_row_error(location, error)
    return {
        language: [row[index] for row in rows] for index, language in enumerate(name_by_language)
    }


def _align_columns(
    columns: ParallelText, sources: dict[str, Path], report: ValidationReport
) -> ParallelText:
    """Return the nonempty `columns` without trailing blank lines. Their lengths must be equal."""
    empty_columns = [
        f"{sources[language]} has no {language} sentence"
        for language, lines in columns.items()
        if not any(lines)
    ]
    report.warnings[IGNORED_INPUT] += empty_columns
    if len(columns := {language: lines for language, lines in columns.items() if any(lines)}) < 2:
        language = min(columns or sources)
        cause = "; ".join(empty_columns) or f"{sources[language]} has only {language}"
        raise UserError(f"{cause}. Parallel text needs two languages.")
    line_count = max(
        next(index + 1 for index in reversed(range(len(lines))) if lines[index])
        for lines in columns.values()
    )
    if min(map(len, columns.values())) < line_count:
        line_counts = " and ".join(
            f"{sources[language]} has {len(lines):,}" for language, lines in columns.items()
        )
        raise UserError(f"Parallel files must have the same number of lines, but {line_counts}.")
    return {language: lines[:line_count] for language, lines in columns.items()}
