"""Projection of a segment's markers onto its translation, through the word alignment.

The markers form a tree of source word ranges. Each range is mapped to a range of target words
inside that of its parent and disjoint from those of its siblings, so nesting is preserved.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from emt_model.text.markers import Marker


@dataclass
class _Node:
    """A pair of markers, or a void marker. A marker is None if it lies outside the segment."""

    opening: Marker | None
    closing: Marker | None = None
    children: list["_Node"] = field(default_factory=list)
    target: range = range(0)


def project_markers(
    markers: Sequence[Marker], alignment: Sequence[int], word_count: int, has_final_mark: bool
) -> list[tuple[int, Marker]]:
    """Return `markers` in output order, each with the number of target words before it.

    `alignment` has the source index of each target word, or a negative number. `word_count` is the
    number of source words. A final mark is not counted in it, but is the last of `alignment`.
    """
    if not any(0 <= index < word_count for index in alignment):
        target_count = len(alignment) - has_final_mark
        alignment = [i * word_count // target_count for i in range(target_count)]
        alignment += [word_count] * has_final_mark
    root = _Node(None, children=_build_tree(markers), target=range(len(alignment)))
    projected: list[tuple[int, Marker]] = []
    stack = [(root, False)]
    while stack:
        node, is_visited = stack.pop()
        if marker := node.closing if is_visited else node.opening:
            projected.append((node.target.stop if is_visited else node.target.start, marker))
        if not is_visited:
            _place_children(node, alignment, word_count, has_final_mark)
            node.children.sort(key=lambda child: (child.target.start, child.target.stop))
            stack += [(node, True), *((child, False) for child in reversed(node.children))]
    return projected


def find_target_boundary(alignment: Sequence[int], position: int) -> int:
    """Return the target boundary that corresponds to the one before source word `position`.

    It follows the translation of the nearest preceding word.

    >>> find_target_boundary([0, 2, 1], 2)
    3
    """
    preceding = [
        (source, index) for index, source in enumerate(alignment) if 0 <= source < position
    ]
    return max(preceding)[1] + 1 if preceding else 0


def _build_tree(markers: Sequence[Marker]) -> list[_Node]:
    """Return the top-level nodes. A marker that would cross a pair of tags becomes void."""
    root = _Node(None)
    stack = [root]
    for marker in markers:
        if marker.role == "close" and marker.name:
            # Close the markers that were left open inside this tag.
            while (opening := stack[-1].opening) and opening.name != marker.name:
                stack.pop().closing = _build_empty_closing(marker)
        parent = stack[-1]
        if marker.role == "open":
            parent.children.append(node := _Node(marker))
            stack.append(node)
        elif marker.role == "close" and parent.opening is None:
            root.children = [_Node(None, marker, root.children)]
        elif marker.role == "close" and parent.opening and parent.opening.name == marker.name:
            stack.pop().closing = marker
        else:
            parent.children.append(_Node(marker, _build_empty_closing(marker)))
    return root.children


def _build_empty_closing(marker: Marker) -> Marker:
    """Return a closing marker with no text, at the position of `marker`."""
    return Marker("close", "", marker.span._replace(end=marker.span.start), marker.position)


def _place_children(
    parent: _Node, alignment: Sequence[int], word_count: int, has_final_mark: bool
) -> None:
    """Set the `target` of each child of `parent`."""
    bounds, source_count = parent.target, word_count + has_final_mark
    content_end = len(alignment) - has_final_mark
    owners: dict[int, _Node] = {}
    empty_nodes = []
    # A node with a marker outside the segment must reach the segment's edge, so it comes first.
    for node in sorted(parent.children, key=lambda node: bool(node.opening and node.closing)):
        start = node.opening.position if node.opening else 0
        end = node.closing.position if node.closing else source_count
        if start == 0 and end >= word_count and not owners:
            stop = bounds.stop if end == source_count else min(content_end, bounds.stop)
            node.target = range(bounds.start, max(bounds.start, stop))
        else:
            gains = [
                -len(alignment) if index in owners
                else 0 if alignment[index] < 0
                else 1 if start <= alignment[index] < end
                else -1
                for index in bounds
            ]  # fmt: skip
            first, last = _find_best_range(gains, node.opening is None, node.closing is None)
            node.target = range(bounds.start + first, bounds.start + last)
        owners |= dict.fromkeys(node.target, node)
        if not node.target and node.opening and node.closing:
            empty_nodes.append((node, start))
    for node, position in empty_nodes:
        if position >= word_count:
            boundary = content_end + position - word_count
        else:
            boundary = find_target_boundary(alignment, position)
        boundary = min(max(boundary, bounds.start), bounds.stop)
        if (owner := owners.get(boundary)) and owner.target.start < boundary:
            boundary = owner.target.stop if owner.closing else owner.target.start
        node.target = range(boundary, boundary)


def _find_best_range(gains: list[int], from_start: bool, to_end: bool) -> tuple[int, int]:
    """Return the shortest range of `gains` with the largest sum (Kadane's algorithm).

    It starts at 0 if `from_start`, and ends at `len(gains)` if `to_end`.
    """
    if to_end:
        _, length = _find_best_range(gains[::-1], True, False)
        return len(gains) - length, len(gains)
    best_range, best_sum, start, total = (0, 0), 0, 0, 0
    for end, gain in enumerate(gains, 1):
        total += gain
        if total > best_sum:
            best_range, best_sum = (start, end), total
        if total <= 0 and not from_start:
            start, total = end, 0
    return best_range
