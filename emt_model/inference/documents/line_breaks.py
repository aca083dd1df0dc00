"""Line breaks inside a sentence, which are removed for translation and inserted again after it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import regex
from icu4py.breakers import LineBreaker

from emt_model.inference.documents.markup import Inline, Markup, is_line_break, merge_text

CONTEXT_MISMATCH_PENALTY = 25
"""In characters: how far a break moves to follow punctuation or a closing tag, as it did before."""
SEARCH_RADIUS = 8
"""The number of break opportunities on each side of the proportional position to compare."""

_SENTENCE_END_PATTERN = regex.compile(r"(?r)\p{Sentence_Terminal}[\p{Pe}\p{Pf}\p{Pi}\"']*\Z")
_UNSPACED_PATTERN = regex.compile(r"[\p{Line_Break=ID}\p{Line_Break=SA}\p{Script=Tibetan}]")
"""The scripts that do not separate words with spaces."""
_ELLIPSES = ("...", "…")


@dataclass(frozen=True)
class LineBreak:
    """The whitespace and markup of a break, at `fraction` of the length of the text."""

    items: Inline
    fraction: float
    context: str


@dataclass(frozen=True)
class _Opportunity:
    """A position where a break can replace the range `start:end` of the item at `index`."""

    index: int
    start: int
    end: int
    position: int
    context: str


def continues_sentence(previous: str, following: str, allow_capital: bool = False) -> bool:
    """Return whether the line `following` continues a sentence that the line `previous` began.

    A line that starts with a capital does so only after a comma or, with `allow_capital`, if it
    ends a sentence and `previous` ends with a word that is not capitalized.

    >>> continues_sentence("A dog runs", "on the beach."), continues_sentence("Dogs", "Cats")
    (True, False)
    """
    previous = previous.rstrip()
    first_letter = next(filter(str.isalpha, following), "")
    if not previous or not first_letter:
        return False
    if previous.endswith(_ELLIPSES):
        return first_letter.islower()
    if _SENTENCE_END_PATTERN.match(previous) or previous[-1] in ":])♪♫":
        return False
    if first_letter.islower() or previous[-1] in ",，、،":
        return True
    return (
        allow_capital
        and not previous.split()[-1][0].isupper()
        and bool(regex.search(r"\p{Sentence_Terminal}", following))
    )


def remove_line_breaks(inline: Inline) -> tuple[Inline, list[LineBreak]]:
    """Return `inline` with a space for each line break, and the breaks.

    Whitespace next to a break belongs to it if it is an item of its own, as after `split_edges`.
    """
    items: Inline = []
    removed = []
    length = 0
    for _, group in groupby(inline, key=_is_blank):
        group_items = list(group)
        if any(map(is_line_break, group_items)):
            removed.append((group_items, length, _get_context(items[-1])))
            group_items = [" "]
        items += group_items
        length += sum(len(item) for item in group_items if isinstance(item, str))
    breaks = [LineBreak(group, position / length, context) for group, position, context in removed]
    return merge_text(items), breaks


def insert_line_breaks(inline: Inline, breaks: list[LineBreak]) -> Inline:
    """Return `inline` with `breaks` between words, near their original fractions of the text.

    Breaks are omitted if there are not enough words.
    """
    if not breaks:
        return inline
    opportunities = list(_find_opportunities(inline))
    if len(breaks) > len(opportunities):
        ranking = sorted(range(len(breaks)), key=lambda index: not _has_priority(breaks[index]))
        breaks = [breaks[index] for index in sorted(ranking[: len(opportunities)])]
    length = sum(len(item) for item in inline if isinstance(item, str))
    positions = [opportunity.position for opportunity in opportunities]
    insertions = defaultdict(list)
    first = 0
    for break_index, line_break in enumerate(breaks):
        last = len(opportunities) - (len(breaks) - break_index)
        position = line_break.fraction * length
        center = min(max(bisect_left(positions, position), first), last)
        _, best = min(
            (_compute_cost(opportunities[index], position, line_break.context), index)
            for index in range(
                max(first, center - SEARCH_RADIUS), min(last, center + SEARCH_RADIUS) + 1
            )
        )
        insertions[opportunities[best].index].append((opportunities[best], line_break))
        first = best + 1
    items: Inline = []
    for index, item in enumerate(inline):
        if isinstance(item, Markup):
            items.append(item)
            continue
        start = 0
        for opportunity, line_break in insertions[index]:
            items += [item[start : opportunity.start], *line_break.items]
            start = opportunity.end
        items.append(item[start:])
    return merge_text(items)


def _compute_cost(opportunity: _Opportunity, position: float, context: str) -> float:
    is_mismatch = bool(context) and opportunity.context != context
    return abs(opportunity.position - position) + CONTEXT_MISMATCH_PENALTY * is_mismatch


def _is_blank(item: str | Markup) -> bool:
    return item.isspace() if isinstance(item, str) else is_line_break(item)


def _has_priority(line_break: LineBreak) -> bool:
    return any(isinstance(item, Markup) and item.name for item in line_break.items)


def _get_context(preceding: str | Markup) -> str:
    """Return the class of what precedes a break, or an empty string for an ordinary word."""
    if isinstance(preceding, Markup):
        return "close" if preceding.type == "close" else ""
    if _SENTENCE_END_PATTERN.match(preceding):
        return "sentence"
    return "clause" if regex.match(r"\p{Terminal_Punctuation}", preceding[-1]) else ""


def _find_opportunities(inline: Inline) -> Iterator[_Opportunity]:
    """Yield each space, and each position where a script without spaces allows a line break."""
    position = 0
    for index, item in enumerate(inline):
        if isinstance(item, Markup):
            continue
        offset = 0
        for word_index, word in enumerate(item.split(" ")):
            if word_index:
                preceding = item[max(0, offset - 4) : offset] or inline[index - 1]
                context = _get_context(preceding)
                yield _Opportunity(index, offset, offset + 1, position + offset, context)
                offset += 1
            word_start = offset
            for part in LineBreaker(word, "und") if _UNSPACED_PATTERN.search(word) else [word]:
                if offset > word_start and item[offset - 1] not in "-/":
                    context = _get_context(item[offset - 1])
                    yield _Opportunity(index, offset, offset, position + offset, context)
                offset += len(part)
        position += len(item)
