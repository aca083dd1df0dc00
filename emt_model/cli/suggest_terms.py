"""`emt suggest-terms`."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from emt_model.cli.parameters import (
    GlossaryPaths,
    ModelDirectory,
    OutputPath,
    SourceFilter,
    TargetFilter,
    list_model_files,
)
from emt_model.cli.streams import STANDARD_STREAM, check_output_path, open_line_writer
from emt_model.errors import UserError

if TYPE_CHECKING:
    from emt_model.inference.term_suggestions import TermSuggestion
    from emt_model.inference.translator import Translator

PROJECT_CAPTIONS_PATH = Path("data/derived/captions.parquet")
"""Relative to a project, whose models are in models/."""


def suggest_terms(
    model_path: ModelDirectory,
    term_count: Annotated[int, Option("--count", min=1, help="The number of words.")] = 200,
    output_path: OutputPath = None,
    source: SourceFilter = None,
    target: TargetFilter = None,
    example_paths: Annotated[
        list[Path] | None,
        Option(
            "--examples",
            help="A captions table, or text with one sentence a line, to take examples and further "
            "words from. The project's captions by default. May be repeated.",
        ),
    ] = None,
    glossary_paths: GlossaryPaths = None,
) -> None:
    """List the words that a speaker should translate next, as a glossary to fill in."""
    from emt_model.data.glossary_file import DELIMITER_BY_SUFFIX
    from emt_model.inference import term_suggestions
    from emt_model.inference.translator import Translator

    output_path = None if output_path == STANDARD_STREAM else output_path
    input_paths = [*list_model_files(model_path), *(example_paths or ()), *(glossary_paths or ())]
    check_output_path(output_path, input_paths)
    if not (
        delimiter := DELIMITER_BY_SUFFIX.get(output_path.suffix.lower() if output_path else ".csv")
    ):
        raise UserError(f"The output {output_path} must end in .csv or .tsv.")
    translator = Translator.load(model_path)
    if output_path and output_path.is_file():
        _check_no_answers(output_path, translator)
    directions = translator.select_directions(source, target)
    languages = list(dict.fromkeys(direction.source for direction in directions))
    suggestions = term_suggestions.suggest_terms(
        translator,
        directions,
        term_count,
        _read_examples(example_paths, translator, languages)
        if example_paths
        else _read_project_captions(model_path),
        count_examples=bool(example_paths),
        glossary=translator.load_glossary(glossary_paths),
    )
    # Excel reads a CSV file as UTF-8 only if it starts with a byte order mark.
    with open_line_writer(output_path, byte_order_mark=True) as write_lines:
        write_lines(_format_lines(suggestions, delimiter))


def _check_no_answers(path: Path, translator: "Translator") -> None:
    """Raise `UserError` if replacing `path` would lose a speaker's translations."""
    from emt_model.data.glossary import read_glossary
    from emt_model.data.report import ValidationReport

    has_answers = False
    with suppress(UserError):  # It is not a glossary.
        has_answers = bool(read_glossary([path], translator.languages, ValidationReport()))
    if has_answers:
        raise UserError(f"{path} has translations. Pass it as --glossary, and use another output.")


def _read_examples(
    paths: list[Path], translator: "Translator", languages: list[str]
) -> dict[str, list[str]]:
    """Return the sentences in `paths` by language. That of a line of plain text is detected."""
    from emt_model.data.captions import read_captions
    from emt_model.data.file_names import split_language_suffix
    from emt_model.data.report import ValidationReport
    from emt_model.data.table_reader import TABLE_SUFFIXES, get_format_suffix
    from emt_model.data.text_files import read_lines

    sentences, report = defaultdict[str, list[str]](list), ValidationReport()
    for path in paths:
        if (suffix := get_format_suffix(path)) in TABLE_SUFFIXES and suffix != ".txt":
            for caption in read_captions([path], report, languages):
                sentences[caption.lang].append(caption.caption)
            continue
        _, code = split_language_suffix(path, translator.languages)
        language = code and translator.resolve_language(code)
        for line in filter(str.strip, read_lines(path)):
            sentences[language or translator.detect_language(line)[0][0]].append(line)
    report.warnings.clear()
    report.raise_on_errors()
    return sentences


def _read_project_captions(model_path: Path) -> dict[str, list[str]]:
    """Return the captions by language of the project in which `model_path` lies, if any."""
    from pyarrow import ArrowException, parquet

    sentences = defaultdict[str, list[str]](list)
    if (path := model_path.absolute().parent.parent / PROJECT_CAPTIONS_PATH).is_file():
        try:
            columns = parquet.read_table(path, columns=["lang", "caption"]).to_pydict()
        except ArrowException as error:
            raise UserError(f"{path} is damaged. Run dvc repro, or pass --examples.") from error
        for language, caption in zip(columns["lang"], columns["caption"], strict=True):
            sentences[language].append(caption)
    return sentences


def _format_lines(suggestions: Iterable["TermSuggestion"], delimiter: str) -> list[str]:
    """Quote all text, since a spreadsheet may also split cells at semicolons."""
    from emt_model.data.glossary import DIRECTED_COLUMNS
    from emt_model.data.spreadsheet_cells import escape_formula

    buffer = io.StringIO()
    writer = csv.writer(
        buffer, delimiter=delimiter, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC
    )
    for direction, word, guess, example, frequency in suggestions:
        writer.writerow([*map(escape_formula, (*direction, word, "", guess, example)), frequency])
    header = delimiter.join([*DIRECTED_COLUMNS, "guess", "example", "count"])
    return [header, *buffer.getvalue().split("\n")[:-1]]
