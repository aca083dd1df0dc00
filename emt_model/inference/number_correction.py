"""Correction of the spelled-out numbers that a system changed or omitted."""

from emt_model.inference.target_words import TargetWord, find_slot
from emt_model.text.number_words import NumberMention, NumberWords
from emt_model.text.segments import Segment

_DUAL_LANGUAGES = frozenset({"ar"})
"""These express two by the noun's inflection, so a missing word for 2 is not an omission."""


def correct_numbers(
    words: list[TargetWord], segment: Segment, source: NumberWords, target: NumberWords
) -> list[TargetWord]:
    """Return `words` with the value of each number word of `segment` at its aligned position."""
    source_tokens = [word.token for word in segment.words]
    mentions = [m for m in source.find_mentions(source_tokens) if not source.is_ambiguous(m.value)]
    if not mentions:
        return words
    candidates = _find_target_mentions(words, target)
    reserved = {position for m in candidates for position in range(m.start, m.end)}
    source_values = {mention.value for mention in mentions}
    matches = {
        mention: _pop_mention(
            candidates, _select_aligned(candidates, mention, words), mention.value
        )
        for mention in mentions
    }
    for mention in mentions:
        # The alignment may be missing or imprecise, so accept the same value elsewhere.
        same_values = [m for m in candidates if m.value == mention.value]
        matches[mention] = matches[mention] or _pop_mention(candidates, same_values, mention.value)
    edits: list[tuple[range, list[TargetWord]]] = []
    for mention, match in matches.items():
        if not match and mention.value != 1:
            wrong_values = [m for m in candidates if m.value not in source_values | {1}]
            match = _pop_mention(candidates, wrong_values, mention.value)
        if match and match.value == mention.value:
            continue
        if match:
            slot = range(match.start, match.end)
        elif mention.value == 1 or (mention.value == 2 and target.language in _DUAL_LANGUAGES):
            continue  # "One" is also a pronoun, which has no number in its translation.
        else:
            slot = find_slot(words, range(mention.start, mention.end), len(source_tokens), reserved)
        if tokens := target.spell_number(mention.value, match.classifier if match else ""):
            edits.append((slot, [TargetWord(token, mention.start) for token in tokens]))
    words = list(words)
    edits.sort(key=lambda edit: (edit[0].start, edit[0].stop))
    for slot, replacement in reversed(edits):
        words[slot.start : slot.stop] = replacement
    return words


def _find_target_mentions(words: list[TargetWord], target: NumberWords) -> list[NumberMention]:
    """Return the numbers that the system wrote, in words or in digits."""
    tokens = [word.token if word.copy_text is None else "0" for word in words]
    return [
        *target.find_mentions(tokens),
        *(
            NumberMention(position, position + 1, int(token))
            for position, token in enumerate(tokens)
            if token.isdecimal() and words[position].copy_text is None
        ),
    ]


def _select_aligned(
    candidates: list[NumberMention], mention: NumberMention, words: list[TargetWord]
) -> list[NumberMention]:
    """Return the `candidates` that have a word aligned to the source `mention`."""
    return [
        candidate
        for candidate in candidates
        if any(
            mention.start <= word.source_index < mention.end
            for word in words[candidate.start : candidate.end]
        )
    ]


def _pop_mention(
    candidates: list[NumberMention], choices: list[NumberMention], value: int
) -> NumberMention | None:
    """Remove one of `choices` from `candidates` and return it, preferring `value`, then not 1."""
    choice = min(choices, key=lambda m: (m.value != value, m.value == 1), default=None)
    if choice:
        candidates.remove(choice)
    return choice
