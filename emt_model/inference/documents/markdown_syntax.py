"""The Markdown dialect: its parser's events, and the rendering of inline content."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pyromark import Markdown, Options

from emt_model.inference.documents.markup import Inline, Markup, is_line_break, merge_text

HTML_TAG_BY_EMPHASIS = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del"}

_PARSER = Markdown(
    options=Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_YAML_STYLE_METADATA_BLOCKS
    | Options.ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS
    | Options.ENABLE_MATH
    | Options.ENABLE_GFM
    | Options.ENABLE_WIKILINKS
)
_INLINE_SYNTAX_PATTERN = re.compile(
    r"[\\`*\[\]<|~$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|\{(?=[{%#])|(?<!\S)#(?=#*\s*\Z)"
)
_BLOCK_SYNTAX_PATTERN = re.compile(r"\A(\s*(?:\d{1,9}(?=[.)](?:\s|\Z))|(?=[#>+=:-])))")
_BARE_CARRIAGE_RETURN_PATTERN = re.compile(r"\r(?!\n)")


def parse_events(text: str) -> Iterator[tuple[str, str, Any, int, int]]:
    """Yield each event's type, name, details, and start and end in bytes.

    The name of a `Start` or `End` event is that of its element. Any other has its type as name.
    """
    for event, span in _PARSER.events_with_range(_BARE_CARRIAGE_RETURN_PATTERN.sub("\n", text)):
        event_type, details = _unpack_variant(event)
        name = event_type
        if event_type in ("Start", "End"):
            name, details = _unpack_variant(details)
        yield event_type, name, details, span["start"], span["end"]


def render_markdown(inline: Inline) -> str:
    """Return `inline` as Markdown in which its text is only text.

    Delimiters such as `**` depend on their neighbors. Where the translation has moved them to a
    position in which they have no effect, the paragraph is written with HTML tags instead.
    """
    if not _is_parsed_as_intended(inline):
        inline = merge_text(map(_convert_to_html, inline))
    return _render_items(inline)


def _unpack_variant(variant: Any) -> tuple[str, Any]:
    return (variant, None) if isinstance(variant, str) else next(iter(variant.items()))


def _render_items(inline: Inline) -> str:
    parts = []
    for index, item in enumerate(inline):
        if isinstance(item, Markup):
            parts.append(item.source)
            continue
        text = _INLINE_SYNTAX_PATTERN.sub(r"\\\g<0>", item)
        if index == 0 or (is_line_break(inline[index - 1]) and "<" not in parts[-1]):
            text = _BLOCK_SYNTAX_PATTERN.sub(r"\1\\", text)
        elif parts[-1].endswith("]") and text.startswith(("(", ":")):
            text = f"\\{text}"
        following = inline[index + 1] if index + 1 < len(inline) else None
        if text.endswith("!") and isinstance(following, Markup) and following.source[:1] == "[":
            text = f"{text[:-1]}\\!"
        parts.append(text.replace("\n", "&#10;").replace("\r", "&#13;"))
    return "".join(parts)


def _is_parsed_as_intended(inline: Inline) -> bool:
    """Return whether `inline` renders as one paragraph with exactly its own emphasis."""
    if all(isinstance(item, str) for item in inline):
        return True
    expected = [
        ("Start" if item.type == "open" else "End", item.name)
        for item in inline
        if isinstance(item, Markup) and item.name in HTML_TAG_BY_EMPHASIS
    ]
    # The source of a line break includes the prefix of the enclosing list or block quote.
    unprefixed = [Markup("soft_break", "\n") if is_line_break(item) else item for item in inline]
    actual = [
        (event_type, name)
        for event_type, name, *_ in parse_events(_render_items(unprefixed).strip())
        if name in HTML_TAG_BY_EMPHASIS or name in ("Paragraph", "HtmlBlock")
    ]
    return actual == [("Start", "Paragraph"), *expected, ("End", "Paragraph")]


def _convert_to_html(item: str | Markup) -> str | Markup:
    if isinstance(item, str):
        return item
    if item.type == "soft_break":
        return " "
    if tag := HTML_TAG_BY_EMPHASIS.get(item.name):
        return replace(item, source=f"<{tag}>" if item.type == "open" else f"</{tag}>")
    return item
