"""Markdown: CommonMark with GitHub's extensions, footnotes, math and front matter."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from emt_model.inference.documents.html import (
    CODE_ELEMENTS,
    build_template_markup,
    escape_html,
    find_html_paragraphs,
)
from emt_model.inference.documents.markdown_syntax import (
    HTML_TAG_BY_EMPHASIS,
    parse_events,
    render_markdown,
)
from emt_model.inference.documents.markup import (
    TEMPLATE_PATTERN,
    Inline,
    Markup,
    extract_markup,
    parse_tag,
    render_inline,
)
from emt_model.inference.documents.paragraphs import translate_paragraphs
from emt_model.inference.documents.request import DocumentRequest
from emt_model.inference.documents.source import apply_edits

_ATOM_EVENTS = ("Code", "InlineMath", "DisplayMath", "FootnoteReference")
_BREAK_MARKUP = {
    "SoftBreak": Markup("soft_break", ""),
    "HardBreak": Markup("hard_break", "", "br"),
}
_DIRECTIVE_PATTERN = re.compile(r"\A(?:!!!|\?\?\?|:::).*|\{[#:.][^{}]*\}|\[TOC\]")
"""Admonitions, attribute lists and tables of contents of the common site generators."""
_VERBATIM_PATTERN = re.compile(
    r"(?<![\w.+-])(?:(?:https?://|www\.)[^\s<]*[^\s<.,:;!?)'\"]"
    r"|[\w.+-]+@[\w-]+(?:\.[\w-]+)+|:[a-z][\w+-]*:(?!\w))"
)
"""Bare links, addresses and emoji codes, which a backslash escape would break."""
_ESCAPE_PATTERN = re.compile(r"\\([!-/:-@\[-`{-~])|&#?\w+;")


@dataclass
class _Paragraph:
    """The inline content in the range `start:end` of the source, in bytes."""

    start: int
    end: int
    inline: Inline = field(default_factory=list)
    is_html: bool = False


@dataclass
class _Token:
    """A range of inline source in bytes: text if `markup` is None."""

    start: int
    end: int
    markup: Markup | None = None


def translate_text(text: str, request: DocumentRequest) -> str:
    source = text.encode()
    paragraphs = list(_find_paragraphs(text, source))
    translations = translate_paragraphs([entry.inline for entry in paragraphs], request.translate)
    edits = []
    for paragraph, translation in zip(paragraphs, translations, strict=True):
        if translation is paragraph.inline:
            continue
        if paragraph.is_html:
            rendered = render_inline(translation, escape_html)
        else:
            rendered = render_markdown(translation)
        edits.append((paragraph.start, paragraph.end, rendered.encode()))
    return apply_edits(source, edits).decode()


def _find_paragraphs(text: str, source: bytes) -> Iterator[_Paragraph]:
    """Yield each maximal sequence of inline events, and the paragraphs of each HTML block."""
    tokens: list[_Token] = []
    links: list[dict[str, Any]] = []
    skipped_depth = quote_depth = 0
    for event_type, name, details, start, end in parse_events(text):
        if skipped_depth:
            skipped_depth += (event_type == "Start") - (event_type == "End")
        elif name == "Text":
            start -= start > (tokens[-1].end if tokens else 0) and source[start - 1] == ord("\\")
            if tokens and tokens[-1].markup is None:
                tokens[-1].end = end
            else:
                tokens.append(_Token(start, end))
        elif name in _ATOM_EVENTS or name == "Image" or _is_autolink(name, details):
            tokens.append(_Token(start, end, Markup("atom", "")))
            skipped_depth = event_type == "Start"
        elif name in _BREAK_MARKUP:
            tokens.append(_Token(start, end, _BREAK_MARKUP[name]))
        elif name == "InlineHtml":
            tokens.append(_Token(start, end, replace(parse_tag(details), source="")))
        elif event_type == "Start" and (name == "Link" or name in HTML_TAG_BY_EMPHASIS):
            tokens.append(_Token(start, start, Markup("open", "", name)))
            links += [details] if name == "Link" else []
        elif name == "Link" or name in HTML_TAG_BY_EMPHASIS:
            closing_source = ""
            if name == "Link" and (link := links.pop())["link_type"] in ("Shortcut", "Collapsed"):
                # The text is also the label of the link's definition, so the label is written out.
                closing_source = f"][{link['id']}]"
                end += 2 * (link["link_type"] == "Collapsed" and source[end : end + 2] == b"[]")
            tokens.append(_Token(tokens[-1].end, end, Markup("close", closing_source, name)))
        else:
            if tokens:
                yield _build_paragraph(tokens, source)
                tokens = []
            if name == "BlockQuote":
                quote_depth += 1 if event_type == "Start" else -1
            elif name in ("CodeBlock", "MetadataBlock", "HtmlBlock"):
                skipped_depth = 1
                if name == "HtmlBlock" and not quote_depth:
                    yield from _find_html_block_paragraphs(source[start:end].decode(), start)


def _is_autolink(name: str, details: Any) -> bool:
    """Return whether the event starts a link whose text is its destination."""
    if name != "Link" or not isinstance(details, dict):
        return False
    return details["link_type"] not in ("Inline", "Reference", "Shortcut", "Collapsed")


def _find_html_block_paragraphs(block: str, byte_offset: int) -> Iterator[_Paragraph]:
    position = 0
    for paragraph in find_html_paragraphs(block):
        start = byte_offset + len(block[position : paragraph.start].encode())
        byte_offset = start + len(block[paragraph.start : paragraph.end].encode())
        position = paragraph.end
        yield _Paragraph(start, byte_offset, paragraph.inline, is_html=True)


def _build_paragraph(tokens: list[_Token], source: bytes) -> _Paragraph:
    """Return the content of `tokens`. Source between two tokens belongs to the adjacent markup."""
    paragraph = _Paragraph(tokens[0].start, tokens[-1].end)
    position = paragraph.start
    code_element = None
    for token, next_token in zip(tokens, [*tokens[1:], None], strict=True):
        end = next_token.start if token.markup and next_token else token.end
        token_source, position = source[position:end].decode(), end
        markup = token.markup
        if markup and markup.type == "open" and markup.name in CODE_ELEMENTS:
            code_element = code_element or markup.name
        if code_element:
            paragraph.inline.append(Markup("atom", token_source))
            if markup and (markup.type, markup.name) == ("close", code_element):
                code_element = None
        elif markup:
            paragraph.inline.append(replace(markup, source=markup.source or token_source))
        else:
            paragraph.inline += _parse_text(token_source)
    return paragraph


def _parse_text(source: str) -> Inline:
    inline = extract_markup([source], _DIRECTIVE_PATTERN, lambda text: Markup("boundary", text))
    inline = extract_markup(inline, TEMPLATE_PATTERN, build_template_markup)
    inline = extract_markup(inline, _VERBATIM_PATTERN, lambda text: Markup("atom", text))
    return [
        _ESCAPE_PATTERN.sub(lambda match: match[1] or html.unescape(match[0]), item)
        if isinstance(item, str)
        else item
        for item in inline
    ]
