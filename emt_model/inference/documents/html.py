"""HTML pages and fragments."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from html.parser import HTMLParser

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

CODE_ELEMENTS = frozenset({"code", "kbd", "math", "samp", "svg", "tt", "var"})
"""Inline elements whose content is not translated."""
_VERBATIM_ELEMENTS = CODE_ELEMENTS | frozenset(
    "iframe noembed noframes plaintext pre rp rt script style textarea xmp".split()  # noqa: SIM905
)
_INLINE_ELEMENTS = CODE_ELEMENTS | frozenset(
    "a abbr acronym b bdi bdo big br cite data del dfn em font i img input ins mark "  # noqa: SIM905
    "nobr o:p q rp rt ruby s small span strike strong sub sup time u wbr".split()
)
_VOID_ELEMENTS = frozenset(
    "area base br col embed hr img input link meta param source track wbr".split()  # noqa: SIM905
)
_SIBLING_CLOSED_ELEMENTS = frozenset({"dd", "dt", "li", "option", "p", "td", "th", "tr"})
"""Elements whose end tag may be omitted before a sibling."""
_NEWLINE_PATTERN = re.compile(r"(?<![ \t])[ \t]*[\r\n][ \t\r\n]*")
_CHARSET_PATTERN = re.compile(r"""<meta\s[^<>]*?charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)


@dataclass(frozen=True)
class HtmlParagraph:
    """The inline content in the range `start:end` of the source."""

    start: int
    end: int
    inline: Inline


class _Tokenizer(HTMLParser):
    """Records the offset of each token in `text`, and its markup without source, or None for text.

    The content of an element that is not translated belongs to the token of its start tag.
    """

    def __init__(self, text: str) -> None:
        super().__init__()
        self.tokens: list[tuple[int, Markup | None]] = []
        self._line_offsets = [0, *(match.end() for match in re.finditer("\n", text))]
        self._open_tags: list[str] = []
        self._open_counts: Counter[str] = Counter()
        self._verbatim_depth: int | None = None
        self.feed(text)
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in _INLINE_ELEMENTS and self._open_tags[-1:] == ["p"]:
            self._close_element("p")
        if tag in _SIBLING_CLOSED_ELEMENTS and self._open_tags[-1:] == [tag]:
            self._close_element(tag)
        if tag in _VOID_ELEMENTS:
            self.handle_startendtag(tag, attrs)
            return
        attributes = {name: (value or "").lower() for name, value in attrs}
        is_verbatim = (
            tag in _VERBATIM_ELEMENTS
            or attributes.get("translate") == "no"
            or "notranslate" in attributes.get("class", "").split()
        )
        self._add_tag(tag, f"<{tag}/>" if is_verbatim else f"<{tag}>")
        if is_verbatim and self._verbatim_depth is None:
            self._verbatim_depth = len(self._open_tags)
        self._open_tags.append(tag)
        self._open_counts[tag] += 1

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add_tag(tag, f"<{tag}/>")

    def handle_endtag(self, tag: str) -> None:
        verbatim_depth = self._verbatim_depth
        self._close_element(tag)
        if verbatim_depth is None or len(self._open_tags) < verbatim_depth:
            self._add_tag(tag, f"</{tag}>")

    def handle_data(self, data: str) -> None:
        if not self.tokens or self.tokens[-1][1] is not None:
            self._add_token(None)

    def handle_comment(self, data: str) -> None:
        self._add_token(Markup("anchor", ""))

    handle_pi = unknown_decl = handle_comment

    def handle_decl(self, decl: str) -> None:
        self._add_token(Markup("boundary", ""))

    def _close_element(self, tag: str) -> None:
        open_tag = None
        while self._open_counts[tag] and open_tag != tag:
            open_tag = self._open_tags.pop()
            self._open_counts[open_tag] -= 1
        if self._verbatim_depth is not None and len(self._open_tags) <= self._verbatim_depth:
            self._verbatim_depth = None

    def _add_tag(self, tag: str, plain_source: str) -> None:
        is_inline = tag in _INLINE_ELEMENTS
        self._add_token(parse_tag(plain_source) if is_inline else Markup("boundary", ""))

    def _add_token(self, markup: Markup | None) -> None:
        if self._verbatim_depth is None:
            line_number, column = self.getpos()
            self.tokens.append((self._line_offsets[line_number - 1] + column, markup))


def translate_text(text: str, request: DocumentRequest) -> str:
    paragraphs = list(find_html_paragraphs(text))
    translations = translate_paragraphs([entry.inline for entry in paragraphs], request.translate)
    charset = _CHARSET_PATTERN.search(text)
    is_ascii_only = charset is not None and charset[1].lower() not in ("utf-8", "utf8")
    escape = partial(escape_html, is_ascii_only=is_ascii_only, uses_nbsp="&nbsp;" in text)
    return apply_edits(
        text,
        (
            (paragraph.start, paragraph.end, render_inline(translation, escape))
            for paragraph, translation in zip(paragraphs, translations, strict=True)
            if translation is not paragraph.inline
        ),
    )


def escape_html(text: str, is_ascii_only: bool = False, uses_nbsp: bool = False) -> str:
    """Return `text` as HTML. `is_ascii_only` suits a page that declares a legacy charset."""
    text = re.sub(r"\{(?=[{%])", "&#123;", html.escape(text, quote=False))
    if uses_nbsp:
        text = text.replace("\xa0", "&nbsp;")
    return text.encode("ascii", "xmlcharrefreplace").decode() if is_ascii_only else text


def find_html_paragraphs(text: str) -> Iterator[HtmlParagraph]:
    """Yield each range of `text` between block-level tags. Adjacent links are separate ranges."""
    tokens = [*_Tokenizer(text).tokens, (len(text), Markup("boundary", ""))]
    ends = [*(offset for offset, _ in tokens[1:]), len(text)]
    inline: Inline = []
    start = tokens[0][0]
    follows_link = False
    for (offset, markup), end in zip(tokens, ends, strict=True):
        source = text[offset:end]
        if markup is None:
            inline += _parse_character_data(source)
            follows_link &= not any(map(str.isalpha, html.unescape(source)))
        elif markup.type == "boundary":
            if inline:
                yield HtmlParagraph(start, offset, inline)
            inline, start, follows_link = [], end, False
        else:
            if follows_link and (markup.type, markup.name) == ("open", "a"):
                yield HtmlParagraph(start, offset, inline)
                inline, start = [], offset
            inline.append(replace(markup, source=source))
            follows_link = (markup.type, markup.name) == ("close", "a")


def _parse_character_data(source: str) -> Inline:
    inline = extract_markup([source], TEMPLATE_PATTERN, build_template_markup)
    inline = extract_markup(inline, _NEWLINE_PATTERN, partial(Markup, "soft_break"))
    return [html.unescape(item) if isinstance(item, str) else item for item in inline]


def build_template_markup(source: str) -> Markup:
    """Return an atom for a template's variable, and a boundary for its statement."""
    return Markup("boundary" if source.startswith(("{%", "{{<", "{{%")) else "atom", source)
