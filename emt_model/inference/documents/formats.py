"""The supported formats, and the refusal of all others."""

from dataclasses import dataclass
from pathlib import PurePath

from emt_model.errors import UserError, format_suggestion

MAX_DOCUMENT_BYTES = 100_000_000
"""Allows a Word document with many photographs, or a table of a million rows."""
MAX_MARKUP_BYTES = 20_000_000
"""Several times the length of a long novel. Parsed markup takes many times its size in memory."""
TEXT_FORMAT = "text"
_SIGNATURE_BYTES = 8192
"""The length of the prefix in which a binary file is expected to have a NUL byte."""


@dataclass(frozen=True)
class DocumentFormat:
    """`module_name` defines `translate_archive` if `is_archive`, and `translate_text` otherwise."""

    module_name: str
    extensions: tuple[str, ...]
    max_bytes: int = MAX_DOCUMENT_BYTES
    has_columns: bool = False
    is_archive: bool = False


FORMATS = {
    TEXT_FORMAT: DocumentFormat("plain_text", ("txt",)),
    "srt": DocumentFormat("subtitles", ("srt",), MAX_MARKUP_BYTES),
    "vtt": DocumentFormat("subtitles", ("vtt", "webvtt"), MAX_MARKUP_BYTES),
    "csv": DocumentFormat("delimited", ("csv",), has_columns=True),
    "tsv": DocumentFormat("delimited", ("tsv", "tab"), has_columns=True),
    "xlsx": DocumentFormat("xlsx", ("xlsx",), has_columns=True, is_archive=True),
    "markdown": DocumentFormat("markdown", ("md", "markdown"), MAX_MARKUP_BYTES),
    "html": DocumentFormat("html", ("html", "htm", "xhtml"), MAX_MARKUP_BYTES),
    "docx": DocumentFormat("docx", ("docx",), is_archive=True),
    "po": DocumentFormat("po", ("po", "pot"), MAX_MARKUP_BYTES),
}
FORMAT_NAMES = tuple(FORMATS)
_FORMAT_NAME_BY_EXTENSION = {
    extension: name for name, entry in FORMATS.items() for extension in entry.extensions
}

_TEXT_HINT = "Select the format text to translate it line by line, including its markup."
_GENERAL_HINT = f"The supported formats are {', '.join(FORMAT_NAMES)}."
_UNSUPPORTED_FORMATS = [
    ("pdf", "a PDF file", "Convert it to docx."),
    ("doc", "a legacy Word document", "Save it as docx."),
    ("docm odt rtf pages", "a word processor document", "Save it as docx."),
    ("xls", "a legacy Excel workbook", "Save it as xlsx."),
    ("xlsb xlsm ods numbers", "a spreadsheet", "Save it as xlsx."),
    ("ppt pptx odp", "a presentation", _GENERAL_HINT),
    ("epub mobi", "an e-book", "Convert it to docx or html."),
    ("avif bmp gif heic jpeg jpg png svg tif tiff webp", "an image", _GENERAL_HINT),
    ("7z bz2 gz rar tar xz zip", "an archive", "Extract it first."),
    ("ass ssa sbv ttml", "a subtitle file", "Convert it to srt or vtt."),
    ("json jsonl xlf xliff xml yaml yml", "a structured text file", _TEXT_HINT),
]
"""Extensions, a description and a remedy. Line-by-line translation would destroy these files."""


def get_document_format(file_name: str, format_name: str | None = None) -> str:
    """Return the name of the format: `format_name` if given, else by the extension of `file_name`.

    Raise `UserError` for an unknown `format_name`, or the extension of an unsupported format.

    >>> get_document_format("README.MD"), get_document_format("test.en")
    ('markdown', 'text')
    """
    if format_name is not None:
        name = format_name.lower().removeprefix(".")
        name = _FORMAT_NAME_BY_EXTENSION.get(name, name)
        if name not in FORMATS:
            raise UserError(f"Unknown format {format_name!r}. {format_suggestion(name, FORMATS)}")
        return name
    extension = PurePath(file_name).suffix.lower().removeprefix(".")
    for extensions, description, remedy in _UNSUPPORTED_FORMATS:
        if extension in extensions.split():
            raise UserError(
                f"{file_name} is {description} (.{extension}), which is not supported. {remedy}"
            )
    return _FORMAT_NAME_BY_EXTENSION.get(extension, TEXT_FORMAT)


def check_not_binary(head: bytes, file_name: str) -> None:
    """Raise `UserError` with the name of the format if a file that starts with `head` is binary."""
    head = head[:_SIGNATURE_BYTES]
    if b"\0" not in head and not head.startswith((b"%PDF-", b"{\\rtf")):
        return
    if head.startswith(b"PK"):
        raise UserError(
            f"{file_name} is a ZIP archive, not text. If it is a docx or xlsx file, select that "
            "format."
        )
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError(
            f"{file_name} is a legacy (.doc, .xls) or password-protected Office file. Save it as "
            "docx or xlsx, without a password."
        )
    import puremagic

    try:
        matches = puremagic.magic_string(head)
    except puremagic.PureError:
        matches = []
    description = f"{matches[0].name}, {matches[0].extension}" if matches else "binary data"
    raise UserError(f"{file_name} is not UTF-8 text ({description}). {_GENERAL_HINT}")
