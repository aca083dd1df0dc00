"""The words of a segment's translation, with every protected source word exactly once."""

from collections.abc import Container
from itertools import pairwise
from typing import NamedTuple

import regex

from emt_model.inference.short_input import WordTranslator
from emt_model.inference.translation import UNALIGNED, Translation
from emt_model.text.projection import find_target_boundary
from emt_model.text.punctuation import is_final_punctuation
from emt_model.text.segments import Segment

_is_delimiter = regex.compile(r"&quot;|&#9[13];|[\p{Ps}\p{Pe}“”«»¿¡]").fullmatch


class TargetWord(NamedTuple):
    token: str
    source_index: int
    """An index of the segment's words, or `UNALIGNED`."""
    log_prob: float = 0.0
    copy_text: str | None = None
    """The exact text of a protected word."""
    is_term: bool = False
    """Whether a glossary has supplied or confirmed the word."""
    term_text: str | None = None
    """The text, in its usual case, of a word or phrase that a glossary has supplied."""


def extract_target_words(translation: Translation, segment: Segment) -> list[TargetWord]:
    """Return the words of `translation`, without the punctuation that `segment` determines."""
    alignment = translation.alignment or [UNALIGNED] * len(translation.words)
    source_tokens = [word.token for word in segment.words]
    words = [
        TargetWord(token, index if index < len(source_tokens) else UNALIGNED, log_prob)
        for token, index, log_prob in zip(
            translation.words, alignment, translation.log_probs, strict=True
        )
        if token.isalpha() or token in source_tokens or not _is_delimiter(token)
    ]
    while words and is_final_punctuation(words[-1].token):
        words.pop()
    return words or [TargetWord(token, index) for index, token in enumerate(source_tokens)]


def restore_protected_words(words: list[TargetWord], segment: Segment) -> list[TargetWord]:
    """Return `words` with each protected word of `segment` exactly once."""
    protected = {i: word for i, word in enumerate(segment.words) if word.copy_text is not None}
    if not protected:
        return words
    words, missing_indices = list(words), []
    for source_index, source_word in protected.items():
        positions = [
            position
            for position, word in enumerate(words)
            if word.token == source_word.token and word.copy_text is None
        ]
        if not positions:
            missing_indices.append(source_index)
            continue
        position = next(
            (p for p in positions if words[p].source_index == source_index), positions[0]
        )
        words[position] = words[position]._replace(
            source_index=source_index, copy_text=source_word.copy_text
        )
    source_tokens = {word.token for word in segment.words}
    for source_index in missing_indices:
        token, _, _, copy_text = protected[source_index]
        # A system that cannot copy often writes another number in the right position.
        wrong_numbers = (
            range(position, position + 1)
            for position, word in enumerate(words)
            if word.token.isdecimal() and word.copy_text is None
        )
        slot = next(wrong_numbers, None) or find_slot(
            words, range(source_index, source_index + 1), len(segment.words)
        )
        words[slot.start : slot.stop] = [TargetWord(token, source_index, 0.0, copy_text)]
    return [
        word
        for word in words
        if word.copy_text is not None
        or not (word.token.isdecimal() and word.token in source_tokens)
    ]


def restore_enclosed_words(
    words: list[TargetWord], segment: Segment, translate_word: WordTranslator | None
) -> list[TargetWord]:
    """Return `words` with the content of each pair of markers that the system omitted entirely."""
    for opening, closing in pairwise(segment.markers):
        if (opening.role, closing.role) != ("open", "close"):
            continue
        indices = range(opening.position, min(closing.position, len(segment.words)))
        alignment = [word.source_index for word in words]
        if max(alignment) != UNALIGNED and not any(index in indices for index in alignment):
            tokens = [segment.words[index].token for index in indices]
            tokens = [translate_word(token)[0][0] for token in tokens] if translate_word else tokens
            boundary = find_target_boundary(alignment, indices.start)
            words = [*words[:boundary], *map(TargetWord, tokens, indices), *words[boundary:]]
    return words


def find_slot(
    words: list[TargetWord], source_range: range, source_count: int, reserved: Container[int] = ()
) -> range:
    """Return the range of `words` to replace by the translation of `source_range`.

    It directly precedes the translation of the next source word, where a number belongs. It holds
    only words that are aligned to `source_range` and whose position is not `reserved`.
    """
    alignment = [word.source_index for word in words]
    if max(alignment, default=UNALIGNED) == UNALIGNED:
        boundary = round(source_range.start * len(words) / source_count)
        return range(boundary, boundary)
    positions = [
        position
        for position, word in enumerate(words)
        if word.source_index in source_range and word.copy_text is None and position not in reserved
    ]
    if source_range.stop in alignment:
        start = boundary = alignment.index(source_range.stop)
        while start - 1 in positions and boundary - start < len(source_range):
            start -= 1
        return range(start, boundary)
    if positions:
        return range(positions[-1], positions[-1] + (source_range.stop == source_count))
    boundary = find_target_boundary(alignment, source_range.stop)
    return range(boundary, boundary)
