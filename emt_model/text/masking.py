"""A normalized view of raw text, without tags and with one character for each protected span."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from emt_model.text.markers import Marker, build_tag_marker
from emt_model.text.normalization import Span, find_normalizations
from emt_model.text.protected_spans import find_protected_spans

MASK = "\ufffc"
"""The object replacement character, which stands for one protected span."""


@dataclass
class MaskedText:
    raw_text: str
    text: str
    starts: Sequence[int]
    """For each character of `text`, the offset in `raw_text` at which it starts."""
    ends: Sequence[int]
    span_types: dict[int, str] = field(default_factory=dict)
    """Maps the index of each `MASK` in `text` to `emoji`, `literal` or `number`."""
    tags: list[Marker] = field(default_factory=list)

    def get_raw_span(self, start: int, end: int) -> Span:
        """Return the span of `raw_text` that `text[start:end]` came from."""
        if start < end:
            return Span(self.starts[start], self.ends[end - 1])
        offset = self.ends[start - 1] if start else self.starts[0]
        return Span(offset, offset)


def mask_text(raw_text: str, block: Span, *, spaced_digits: bool) -> MaskedText:
    """Return the view of the span `block` of `raw_text`."""
    edits: list[tuple[Span, str, str | None]] = []
    offset = block.start
    for match in find_protected_spans(
        raw_text[block.start : block.end], spaced_digits=spaced_digits
    ):
        span = Span(block.start + match.start(), block.start + match.end())
        edits += [(*edit, None) for edit in find_normalizations(raw_text, offset, span.start)]
        edits.append((span, MASK, match.lastgroup))
        offset = span.end
    edits += [(*edit, None) for edit in find_normalizations(raw_text, offset, block.end)]
    if not edits:
        text = raw_text[block.start : block.end]
        return MaskedText(raw_text, text, range(*block), range(block.start + 1, block.end + 1))

    pieces: list[str] = []
    starts: list[int] = []
    ends: list[int] = []
    masked = MaskedText(raw_text, "", starts, ends)
    offset = block.start
    for span, replacement, span_type in [*edits, (Span(block.end, block.end), "", None)]:
        pieces.append(raw_text[offset : span.start])
        starts += range(offset, span.start)
        ends += range(offset + 1, span.start + 1)
        if span_type == "tag":
            masked.tags.append(tag := build_tag_marker(raw_text, span, len(starts)))
            neighbors = raw_text[span.start - 1 : span.start] + raw_text[span.end : span.end + 1]
            replacement = " " if tag.role == "void" and neighbors.isalnum() else ""
        elif span_type:
            masked.span_types[len(starts)] = span_type
        pieces.append(replacement)
        starts += [span.start] * len(replacement)
        ends += [span.end] * len(replacement)
        offset = span.end
    masked.text = "".join(pieces)
    return masked
