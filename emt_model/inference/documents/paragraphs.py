"""Translation of all the paragraphs of a document in few calls."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import batched, chain

from emt_model.inference.documents.line_breaks import continues_sentence
from emt_model.inference.documents.markup import (
    TAG_PATTERN,
    Inline,
    Markup,
    extract_markup,
    get_text,
    merge_text,
    parse_tag,
    split_edges,
)
from emt_model.inference.documents.request import TranslateFunction
from emt_model.inference.documents.tags import decode_segment, encode_segment, normalize_spaces

MAX_SEGMENTS_PER_CALL = 10_000
"""Enough to form batches of similar length, and a bound on the translator's memory."""


def translate_paragraphs(
    paragraphs: Sequence[Inline], translate: TranslateFunction
) -> list[Inline]:
    """Return the translation of each paragraph, with all of its markup.

    A paragraph that does not change is returned as the same object, so that the caller can keep
    its source. A segment without a letter, or with an empty translation, does not change.
    """
    parts_by_paragraph = [
        [split_edges(part) for part in _split_at_boundaries(_protect_literal_tags(paragraph))]
        for paragraph in paragraphs
    ]
    sources = [middle for parts in parts_by_paragraph for _, middle, _ in parts]
    translations = iter(_translate_inlines(sources, translate))
    results = []
    for paragraph, parts in zip(paragraphs, parts_by_paragraph, strict=True):
        items: Inline = []
        is_changed = False
        for prefix, middle, suffix in parts:
            translation = next(translations)
            is_changed |= translation is not middle
            items += chain(prefix, translation, suffix)
        results.append(_restore_literal_tags(items) if is_changed else paragraph)
    return results


def _translate_inlines(sources: list[Inline], translate: TranslateFunction) -> list[Inline]:
    """Translate each of `sources` as one segment, or by fragments if its tags come back invalid."""
    segments = {
        index: encode_segment(source)
        for index, source in enumerate(sources)
        if any(map(str.isalpha, get_text(source)))
    }
    translations = _translate_distinct((segment.text for segment in segments.values()), translate)
    results = list(sources)
    failed_indices = []
    for index, segment in segments.items():
        if (translation := translations[segment.text]) in ("", segment.text):
            continue
        if (inline := decode_segment(segment, translation)) is None:
            failed_indices.append(index)
        else:
            results[index] = inline
    fragments = {
        item: normalize_spaces(item)
        for index in failed_indices
        for item in sources[index]
        if isinstance(item, str) and any(map(str.isalpha, item))
    }
    translations = _translate_distinct(fragments.values(), translate)
    for index in failed_indices:
        results[index] = [
            translations[fragments[item]] or item
            if isinstance(item, str) and item in fragments
            else item
            for item in sources[index]
        ]
    return results


def _translate_distinct(texts: Iterable[str], translate: TranslateFunction) -> dict[str, str]:
    translations: dict[str, str] = {}
    for batch in batched(dict.fromkeys(texts), MAX_SEGMENTS_PER_CALL):
        translations.update(zip(batch, map(normalize_spaces, translate(list(batch))), strict=True))
    return translations


def _protect_literal_tags(inline: Inline) -> Inline:
    """Return `inline` with text that looks like a tag turned into literal markup."""
    return extract_markup(
        merge_text(inline), TAG_PATTERN, lambda source: replace(parse_tag(source), is_literal=True)
    )


def _restore_literal_tags(inline: Inline) -> Inline:
    return merge_text(
        item.source if isinstance(item, Markup) and item.is_literal else item for item in inline
    )


def _split_at_boundaries(inline: Inline) -> Iterator[Inline]:
    """Yield the parts of `inline` that are translated separately. A part ends with its boundary."""
    lines: list[Inline] = [[]]
    for item in inline:
        lines[-1].append(item)
        if isinstance(item, Markup) and item.type in ("boundary", "hard_break"):
            lines.append([])
    part: Inline = []
    for line, next_line in zip(lines, [*lines[1:], []], strict=True):
        part += line
        is_hard_break = bool(line) and getattr(line[-1], "type", None) == "hard_break"
        if not (is_hard_break and continues_sentence(get_text(line), get_text(next_line))):
            yield part
            part = []
