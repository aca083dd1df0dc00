"""Conversion between a paragraph and a segment, in which tags stand for the markup."""

import re
from dataclasses import dataclass, field
from itertools import accumulate

from emt_model.inference.documents.line_breaks import (
    LineBreak,
    insert_line_breaks,
    remove_line_breaks,
)
from emt_model.inference.documents.markup import Inline, match_pairs, merge_text

_TAG_PATTERN = re.compile(r"(</?g\d+>|<x\d+/>)")
_SPACE_PATTERN = re.compile(r"[\x00-\x20\x7f\x85\u2028\u2029\ufffe\uffff]+")
"""Whitespace, and the control characters that would end a line or be invalid in XML."""
_OPENING_TAGS_PATTERN = re.compile(r"(?:<g\d+> ?)+")
_CLOSING_TAGS_PATTERN = re.compile(r"(?: ?</g\d+>)+")


@dataclass
class Segment:
    """One line of `text` for the translator, and the data that restores its markup."""

    text: str = ""
    items_by_tag: dict[str, Inline] = field(default_factory=dict)
    line_breaks: list[LineBreak] = field(default_factory=list)
    parent_by_tag: dict[str, str | None] = field(default_factory=dict)
    """For each tag that must not move into or out of a pair, the opening tag that encloses it."""
    ordered_tags: list[str] = field(default_factory=list)
    """Tags whose order a valid translation keeps."""
    anchor_tags: list[str] = field(default_factory=list)
    """Tags that are put back in this order, wherever the translation has them."""


def encode_segment(inline: Inline) -> Segment:
    """Return the segment for `inline`, which is the middle part of `split_edges`.

    >>> from emt_model.inference.documents.markup import Markup
    >>> bold = [Markup("open", "<b>"), "dog", Markup("close", "</b>")]
    >>> encode_segment(["A ", *bold, " and ", Markup("atom", "`x`")]).text
    'A <g1>dog</g1> and <x2/>'
    """
    inline, line_breaks = remove_line_breaks(inline)
    segment = Segment(line_breaks=line_breaks)
    partners = match_pairs(inline)
    text_counts = list(accumulate(isinstance(item, str) for item in inline))
    parts: list[str] = []
    open_tags: list[str] = []
    tag_count = 0
    standalone_tag = None
    for index, item in enumerate(inline):
        parent = open_tags[-1] if open_tags else None
        if isinstance(item, str):
            parts.append(item)
            standalone_tag = None
        elif index in partners and text_counts[index] != text_counts[partners[index]]:
            if item.type == "open":
                tag_count += 1
                open_tags.append(tag := f"<g{tag_count}>")
                segment.parent_by_tag[tag] = parent
                segment.ordered_tags += [tag] * item.is_ordered
            else:
                tag = _get_closing_tag(open_tags.pop())
            parts.append(tag)
            segment.items_by_tag[tag] = [item]
            standalone_tag = None
        else:
            if standalone_tag is None:  # Adjacent markup shares one tag.
                tag_count += 1
                parts.append(standalone_tag := f"<x{tag_count}/>")
            segment.items_by_tag.setdefault(standalone_tag, []).append(item)
            is_unpaired = item.type in ("open", "close") and index not in partners
            if is_unpaired:
                segment.parent_by_tag[standalone_tag] = parent
            if is_unpaired or item.is_ordered:
                segment.ordered_tags.append(standalone_tag)
            elif item.type == "anchor":
                segment.anchor_tags.append(standalone_tag)
    ordered_tags = dict.fromkeys(segment.ordered_tags)
    segment.ordered_tags = list(ordered_tags)
    segment.anchor_tags = [
        tag for tag in dict.fromkeys(segment.anchor_tags) if tag not in ordered_tags
    ]
    segment.text = normalize_spaces("".join(parts))
    return segment


def decode_segment(segment: Segment, translation: str) -> Inline | None:
    """Return `translation` with the markup of `segment`, or None if its tags are invalid.

    A tag that `segment` does not have is text.
    """
    parts = _TAG_PATTERN.split(normalize_spaces(translation))
    if not _has_valid_tags(segment, [part for part in parts if part in segment.items_by_tag]):
        return None
    anchor_tags, anchors_in_order = set(segment.anchor_tags), iter(segment.anchor_tags)
    items: Inline = []
    for part in parts:
        tag = next(anchors_in_order) if part in anchor_tags else part
        items += segment.items_by_tag.get(tag, [part])
    return insert_line_breaks(merge_text(items), segment.line_breaks)


def normalize_spaces(text: str) -> str:
    """Return `text` on one line, with single spaces that lie outside the pairs of tags.

    >>> normalize_spaces(" A<g1> dog </g1> runs\\n")
    'A <g1>dog</g1> runs'
    """
    text = _SPACE_PATTERN.sub(" ", text)
    if "<g" in text:
        text = _OPENING_TAGS_PATTERN.sub(
            lambda match: " " * (" " in match[0]) + match[0].replace(" ", ""), text
        )
        text = _CLOSING_TAGS_PATTERN.sub(
            lambda match: match[0].replace(" ", "") + " " * (" " in match[0]), text
        )
        text = _SPACE_PATTERN.sub(" ", text)
    return text.strip()


def _get_closing_tag(opening_tag: str) -> str:
    return f"</{opening_tag[1:]}"


def _has_valid_tags(segment: Segment, tags: list[str]) -> bool:
    """Return whether `tags` has each tag of `segment` once, nested and ordered as required."""
    ordered_tags = set(segment.ordered_tags)
    if sorted(tags) != sorted(segment.items_by_tag):
        return False
    if [tag for tag in tags if tag in ordered_tags] != segment.ordered_tags:
        return False
    open_tags: list[str] = []
    for tag in tags:
        parent = open_tags[-1] if open_tags else None
        if segment.parent_by_tag.get(tag, parent) != parent:
            return False
        if tag.startswith("<g"):
            open_tags.append(tag)
        elif tag.startswith("</") and (not parent or tag != _get_closing_tag(open_tags.pop())):
            return False
    return True
