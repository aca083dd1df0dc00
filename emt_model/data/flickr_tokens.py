"""A reader for Flickr's token files, whose lines are `name.jpg#0<TAB>caption`, with no header."""

import re
from pathlib import Path

from emt_model.data.report import ValidationReport
from emt_model.data.table import Table, build_grid_table
from emt_model.data.table_reader import get_format_suffix
from emt_model.data.text_files import read_lines

_CAPTION_NUMBER = r"(?:#[a-z]+)?#\d+"
_LINE_PATTERN = re.compile(
    rf"([^\t#,;|]+\.(?i:jpe?g|png|webp|gif|bmp|tiff?|avif|heic))"
    rf"(?:{_CAPTION_NUMBER}[\t ]([^\t]*)|\t([^\t]*))\t*|([^\t#]+){_CAPTION_NUMBER}\t(.*)"
)
"""An image name with a caption number or an image extension, and one caption."""
_CAPTION_ID_PATTERN = re.compile(rf"(\.\w{{3,4}}){_CAPTION_NUMBER}$")


def remove_caption_number(image_name: str) -> str:
    """Return the image of one of Flickr's caption IDs, and any other name unchanged.

    >>> remove_caption_number("a.jpg#3"), remove_caption_number("room #3")
    ('a.jpg', 'room #3')
    """
    return _CAPTION_ID_PATTERN.sub(r"\1", image_name) if "#" in image_name else image_name


def read_token_table(path: Path, report: ValidationReport) -> Table | None:
    """Return the columns image and caption, or None if `path` is not a token file."""
    is_named_token_file = ".token" in map(str.lower, path.suffixes)
    if not is_named_token_file and get_format_suffix(path) not in (".txt", ".tsv"):
        return None
    rows: list[tuple[int, list[str]]] = []
    for line_number, line in enumerate(read_lines(path), 1):
        if match := _LINE_PATTERN.fullmatch(line):
            rows.append((line_number, [group for group in match.groups() if group is not None]))
        elif line.strip():
            if not rows and not is_named_token_file:
                return None
            cause = "it is not of the form name.jpg#0, a tab and a caption."
            report.add_row_error(f"{path}, line {line_number}", cause)
    return (
        build_grid_table(path, ["image", "caption"], rows) if rows or is_named_token_file else None
    )
