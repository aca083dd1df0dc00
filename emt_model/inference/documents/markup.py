"""The representation of a paragraph that all formats share: text interleaved with markup."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

type MarkupType = Literal["open", "close", "atom", "anchor", "soft_break", "hard_break", "boundary"]

TAG_PATTERN = re.compile(r"</?[A-Za-z][^<>]*>")
TEMPLATE_PATTERN = re.compile(r"\{\{[^{}]*\}\}|\{%[^{}]*%\}")
"""Jinja, Liquid and Hugo expressions, which the sources of web pages contain."""
_TAG_NAME_PATTERN = re.compile(r"</?([\w:-]*)")


@dataclass(frozen=True, slots=True, eq=False)
class Markup:
    """A part of a paragraph that is not translated. `source` is its form in the document.

    The types are:

    - `open` and `close`: enclose words, and pair up by `name`.
    - `atom`: moves like a word, as inline code does.
    - `anchor`: is not part of the sentence, and keeps its order among the anchors, as a comment.
    - `soft_break`: a line break inside a sentence. One with a `name` has priority over the others
      if the translation has too few words for all of them.
    - `hard_break`: a visible line break, which ends a segment unless the sentence continues.
    - `boundary`: always ends a segment.
    """

    type: MarkupType
    source: str
    name: str = ""
    is_ordered: bool = False
    """Whether the markup must keep its order among such markup, as the placeholder `%s` must."""
    is_literal: bool = False
    """Whether `source` is text that only looks like markup."""


type Inline = list[str | Markup]
"""A paragraph. Its strings are plain text, without the escapes of the format."""


def get_text(inline: Inline) -> str:
    """Return the text of `inline` without its markup, and with a space for each line break."""
    return "".join(item if isinstance(item, str) else " " * is_line_break(item) for item in inline)


def is_line_break(item: str | Markup) -> bool:
    return isinstance(item, Markup) and item.type in ("soft_break", "hard_break")


def render_inline(inline: Inline, escape: Callable[[str], str] = str) -> str:
    """Return the source of `inline`, with `escape` applied to its text."""
    return "".join(escape(item) if isinstance(item, str) else item.source for item in inline)


def merge_text(items: Iterable[str | Markup]) -> Inline:
    """Return `items` with adjacent strings joined and empty strings removed."""
    inline: Inline = []
    for is_text, group in groupby(filter(None, items), key=lambda item: isinstance(item, str)):
        group_items = list(group)
        inline += ["".join(map(str, group_items))] if is_text else group_items
    return inline


def extract_markup(
    inline: Inline, pattern: re.Pattern[str], build_markup: Callable[[str], Markup]
) -> Inline:
    """Return `inline` with each match of `pattern` in its text replaced by `build_markup`."""
    items: Inline = []
    for item in inline:
        if isinstance(item, Markup):
            items.append(item)
            continue
        position = 0
        for match in pattern.finditer(item):
            items += [item[position : match.start()], build_markup(match[0])]
            position = match.end()
        items.append(item[position:])
    return merge_text(items)


def parse_tag(source: str) -> Markup:
    """Return the markup for the HTML-like tag `source`. Any other construct is an anchor."""
    if not TAG_PATTERN.match(source) or not (match := _TAG_NAME_PATTERN.match(source)):
        return Markup("anchor", source)
    name = match[1].lower()
    if name == "br":
        return Markup("hard_break", source, name)
    if source.endswith("/>") or name in ("img", "input", "wbr"):
        return Markup("atom", source, name)
    return Markup("close" if source.startswith("</") else "open", source, name)


def match_pairs(inline: Inline) -> dict[int, int]:
    """Return the index of the partner of each well-nested `open` and `close` in `inline`."""
    partners = {}
    stack: list[tuple[int, tuple[str, bool]]] = []
    open_counts: dict[tuple[str, bool], int] = defaultdict(int)
    for index, item in enumerate(inline):
        if isinstance(item, str):
            continue
        key = (item.name, item.is_literal)
        if item.type == "open":
            stack.append((index, key))
            open_counts[key] += 1
        elif item.type == "close" and open_counts[key]:
            open_key = None
            while open_key != key:
                open_index, open_key = stack.pop()
                open_counts[open_key] -= 1
            partners[open_index], partners[index] = index, open_index
    return partners


def split_edges(inline: Inline) -> tuple[Inline, Inline, Inline]:
    """Split `inline` into a prefix, the sentences, and a suffix.

    The prefix and the suffix have the whitespace and the markup whose position is independent of
    the translation, such as a pair that encloses all the text.
    """
    items: Inline = []
    for item in merge_text(inline):
        if isinstance(item, str) and (words := item.strip()):
            leading, _, trailing = item.partition(words)
            items += filter(None, (leading, words, trailing))
        else:
            items.append(item)
    partners = match_pairs(items)

    def is_edge(index: int) -> bool:
        item = items[index]
        if isinstance(item, str):
            return item.isspace()
        return item.type != "atom" and index not in partners

    start, end = 0, len(items)
    while start < end:
        if is_edge(start):
            start += 1
        elif is_edge(end - 1):
            end -= 1
        elif partners.get(start) == end - 1:
            start, end = start + 1, end - 1
        elif partners.get(start) == start + 1:  # An empty element, such as an icon.
            start += 2
        else:
            break
    return items[:start], items[start:end], items[end:]
