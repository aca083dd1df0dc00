"""The language and the split that the name of a file states."""

import re
from collections.abc import Collection
from pathlib import Path

from emt_model.data.cells import SPLIT_BY_NAME
from emt_model.data.language_names import parse_language_name
from emt_model.data.table_reader import TABLE_SUFFIXES
from emt_model.data.text_files import remove_gzip_suffix

FORMAT_SUFFIXES = *TABLE_SUFFIXES, ".token"
MAX_SUBTAG_COUNT = 3
"""A language, a script and a region."""
_SEPARATOR_PATTERN = re.compile(r"[-_. ]")
_SUBTAG_PATTERN = re.compile(r"[A-Z]{2}|\d{3}|(?P<script>[A-Za-z]{4})|(?P<region>[a-z]{2})")


def get_stem(path: Path) -> str:
    """Return the name of `path` without .gz and without the extension of its format."""
    path = remove_gzip_suffix(path)
    return path.stem if path.suffix.lower() in FORMAT_SUFFIXES else path.name


def split_language_suffix(
    path: Path, languages: Collection[str] | None = None
) -> tuple[str, str | None]:
    """Return the stem of `path` without the language code at its end, and that code or None.

    `languages` are accepted even if they are unregistered or look like ordinary words.

    >>> [split_language_suffix(Path(name)) for name in ("news.de-en.en.gz", "a_pt_br.txt")]
    [('news.de-en', 'en'), ('a', 'pt-BR')]
    >>> [split_language_suffix(Path(name)) for name in ("a_mt_de.json", "a_val.csv", "fra.txt")]
    [('a_mt', 'de'), ('a_val', None), ('', 'fr')]
    """
    stem = get_stem(path)
    start_indices = [0, *(match.end() for match in _SEPARATOR_PATTERN.finditer(stem))]
    for start in start_indices[-MAX_SUBTAG_COUNT:]:
        suffix, is_extension = stem[start:], stem[:start].endswith(".")
        if _has_plausible_subtags(suffix, is_extension) and (
            code := parse_language_name(suffix, languages, allow_rare_codes=is_extension)
        ):
            return stem[: max(0, start - 1)], code
    return stem, None


def find_directory_language(path: Path, languages: Collection[str] | None) -> str | None:
    """Return the language of a path such as en/captions.csv or en/train/metadata.jsonl."""
    directory = path.parent.parent if path.parent.name.lower() in SPLIT_BY_NAME else path.parent
    return parse_language_name(directory.name, languages)


def find_split_name(path: Path) -> str:
    """Return the split in a path such as test.csv, train-00001.parquet or dev/metadata.jsonl.

    Return "" if there is none, or more than one.
    """
    for name in (get_stem(path), path.parent.name):
        words = _SEPARATOR_PATTERN.split(name.lower())
        if splits := {SPLIT_BY_NAME[word] for word in words if word in SPLIT_BY_NAME}:
            return splits.pop() if len(splits) == 1 else ""
    return ""


def _has_plausible_subtags(suffix: str, is_extension: bool) -> bool:
    """Return whether `suffix` is one code, such as pt_br, rather than two words, such as mt_de."""
    from babel.languages import get_official_languages

    language, *subtags = re.split("[-_]", suffix)
    for subtag in subtags:
        if not (match := _SUBTAG_PATTERN.fullmatch(subtag)):
            return False
        if match["region"] and not is_extension:
            regional_languages = get_official_languages(subtag, regional=True, de_facto=True)
            if language.lower() not in {code.split("_")[0] for code in regional_languages}:
                return False
    return True
