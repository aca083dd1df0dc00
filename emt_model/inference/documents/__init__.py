"""Translation of documents, in which only the text changes. No module here imports torch."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from importlib import import_module

from emt_model.data.text_files import decode_text
from emt_model.errors import UserError
from emt_model.inference.documents.formats import (
    FORMAT_NAMES,
    FORMATS,
    MAX_DOCUMENT_BYTES,
    TEXT_FORMAT,
    check_not_binary,
    get_document_format,
)
from emt_model.inference.documents.request import DocumentRequest, TranslateFunction

__all__ = [
    "FORMAT_NAMES",
    "MAX_DOCUMENT_BYTES",
    "TEXT_FORMAT",
    "check_not_binary",
    "get_document_format",
    "translate_document",
]


def translate_document(
    content: bytes,
    file_name: str,
    *,
    source: str,
    target: str,
    translate: TranslateFunction,
    format_name: str | None = None,
    columns: Sequence[str] = (),
) -> bytes:
    """Return the document `content` with its text translated from `source` to `target`.

    `file_name` selects the format unless `format_name` is given, and appears in error messages.
    `columns` selects the columns of a table, by name or by number. `translate` maps a list of
    one-line segments to their translations, and keeps the tags `<g1>`, `</g1>` and `<x2/>`.
    Raise `UserError` if the document is malformed, too large or of an unsupported format.
    """
    format_name = get_document_format(file_name, format_name)
    document_format = FORMATS[format_name]
    if len(content) > document_format.max_bytes:
        raise UserError(
            f"{file_name} is larger than {document_format.max_bytes:,} bytes, the limit for the "
            f"format {format_name}. Split the file."
        )
    if columns and not document_format.has_columns:
        raise UserError(
            f"{file_name} has the format {format_name}, but columns can be selected only in csv, "
            "tsv and xlsx."
        )
    column_names = (columns,) if isinstance(columns, str) else tuple(columns)
    request = DocumentRequest(file_name, format_name, source, target, column_names, translate)
    module = import_module(f"{__name__}.{document_format.module_name}")
    if document_format.is_archive:
        return module.translate_archive(content, request)
    check_not_binary(content, file_name)
    byte_order_mark = BOM_UTF8 if content.startswith(BOM_UTF8) else b""
    text = decode_text(content, file_name)
    return byte_order_mark + module.translate_text(text, request).encode()
