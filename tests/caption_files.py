"""Helpers that write caption files and read them back."""

import io
import json

from emt_model.data.captions import read_captions
from emt_model.data.report import UNREADABLE_ROWS, ValidationReport

ROWS = [("1.jpg", "no", "NA"), ("2.jpg", "en", "null"), ("007", "en", "007"), ("4.jpg", "de", "ä")]
VALID_CSV = "image,lang,caption\n" + "".join(",".join(row) + "\n" for row in ROWS)
RECORDS = [dict(zip(("image", "lang", "caption"), row, strict=True)) for row in ROWS]


def read_table(path):
    """Return the (image, lang, caption) rows of `path`, and its row errors."""
    report = ValidationReport()
    return [row[:3] for row in read_captions([path], report)], report.errors[UNREADABLE_ROWS]


def read_files(directory, files, languages=None):
    """Write `files` and return their captions and the warnings. Errors raise `UserError`."""
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    report, warnings = ValidationReport(), io.StringIO()
    captions = read_captions([directory / name for name in files], report, languages, directory)
    report.raise_on_errors(warnings)
    return captions, warnings.getvalue()


def format_json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)
