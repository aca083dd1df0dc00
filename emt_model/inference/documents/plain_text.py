"""Plain text, in a file or in the cells of a table."""

import re
from collections.abc import Sequence
from functools import partial

from emt_model.inference.documents.markup import Inline, Markup, extract_markup, render_inline
from emt_model.inference.documents.paragraphs import translate_paragraphs
from emt_model.inference.documents.request import DocumentRequest, TranslateFunction
from emt_model.inference.documents.source import split_lines

_SEPARATOR_PATTERN = re.compile(r"[\t-\r\x85\u2028\u2029]+")


def translate_text(text: str, request: DocumentRequest) -> str:
    return "".join(translate_strings(split_lines(text), request.translate))


def translate_strings(texts: Sequence[str], translate: TranslateFunction) -> list[str]:
    """Return the translations of `texts`, with their line breaks, tabs and outer whitespace."""
    paragraphs = [mark_separators([text]) for text in texts]
    return [render_inline(inline) for inline in translate_paragraphs(paragraphs, translate)]


def mark_separators(inline: Inline) -> Inline:
    """Return `inline` with the line breaks and tabs in its text as boundaries."""
    return extract_markup(inline, _SEPARATOR_PATTERN, partial(Markup, "boundary"))
