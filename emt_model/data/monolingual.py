"""A reader for monolingual text: one sentence a line, in a file named after its language."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from emt_model.data.caption_rows import MAX_CAPTION_CHARACTERS
from emt_model.data.file_names import find_directory_language, split_language_suffix
from emt_model.data.report import IGNORED_INPUT, ValidationReport
from emt_model.data.table_reader import TABLE_SUFFIXES, get_format_suffix
from emt_model.data.text_files import read_lines
from emt_model.errors import UserError
from emt_model.text.languages import match_language
from emt_model.text.normalization import normalize_text

MAX_SENTENCE_COUNT = 200_000
"""Per language. It bounds the time of tokenization and the memory of lexicon induction."""


def read_monolingual_text(
    paths: Iterable[Path], languages: Sequence[str], report: ValidationReport
) -> dict[str, list[str]]:
    """Return the distinct normalized sentences in `paths`, by language.

    Blank lines are skipped. Lines over `MAX_CAPTION_CHARACTERS` are skipped and reported. So are
    all but an evenly spaced sample of `MAX_SENTENCE_COUNT` sentences.
    """
    sentences: dict[str, dict[str, None]] = {}
    for path in paths:
        language = _find_file_language(path, languages)
        lines = list(map(normalize_text, read_lines(path)))
        if not any(lines):
            raise UserError(f"{path} has no sentences.")
        if overlong_numbers := [
            number for number, line in enumerate(lines, 1) if len(line) > MAX_CAPTION_CHARACTERS
        ]:
            report.warnings[IGNORED_INPUT].append(
                f"{path}: {len(overlong_numbers):,} lines have over {MAX_CAPTION_CHARACTERS:,} "
                f"characters, starting with line {overlong_numbers[0]}"
            )
        sentences.setdefault(language, {}).update(
            dict.fromkeys(line for line in lines if 0 < len(line) <= MAX_CAPTION_CHARACTERS)
        )
    return {
        language: _sample_sentences(list(lines), language, report)
        for language, lines in sentences.items()
    }


def _sample_sentences(sentences: list[str], language: str, report: ValidationReport) -> list[str]:
    if (count := len(sentences)) <= MAX_SENTENCE_COUNT:
        return sentences
    report.warnings[IGNORED_INPUT].append(
        f"all but {MAX_SENTENCE_COUNT:,} of the {count:,} monolingual sentences in {language}"
    )
    return [sentences[index * count // MAX_SENTENCE_COUNT] for index in range(MAX_SENTENCE_COUNT)]


def _find_file_language(path: Path, languages: Sequence[str]) -> str:
    if (suffix := get_format_suffix(path)) in TABLE_SUFFIXES and suffix != ".txt":
        raise UserError(f"{path} is a table, but monolingual text has one sentence a line.")
    code = split_language_suffix(path, languages)[1] or find_directory_language(path, languages)
    if not code:
        raise UserError(
            f"The name of {path} must end in its language code, such as news.{languages[0]}.txt."
        )
    if not (language := match_language(code, languages)):
        raise UserError(f"{path} is named as {code}, but the languages are {', '.join(languages)}.")
    return language
