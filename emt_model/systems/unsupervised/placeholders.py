"""Placeholders, which replace rare words and numbers in the network's input and output."""

import math
from collections.abc import Callable
from typing import NamedTuple

from emt_model.decoding.search_tree import Hypothesis
from emt_model.decoding.word_alignment import build_translation, segment_with_indices
from emt_model.inference.translation import UNALIGNED, Translation
from emt_model.text.normalization import JOINER
from emt_model.text.vocabulary import UNK, Tokens, Vocabulary

PLACEHOLDER_ID = UNK
INSERTED_TOKEN_LOG_PROB = math.log(0.05)
"""For a token that the network omitted. It is low, because the position is a guess."""

type TokenIds = list[int]


class MaskedSentence(NamedTuple):
    token_ids: TokenIds
    word_indices: list[int]
    """For each token, the index of its word in the sentence."""
    masked_words: dict[int, str]
    """Maps the position of each placeholder to the word that it replaces."""


def mask_rare_words(
    tokens: Tokens, vocabulary: Vocabulary, get_token_id: Callable[[str], int]
) -> MaskedSentence:
    """Return the ids of `tokens`, and the words for which `get_token_id` gives a placeholder.

    A rare suffix or linking element is dropped instead of masked.
    """
    sentence = MaskedSentence([], [], {})
    for word_index, subword in segment_with_indices(tokens, vocabulary):
        if (token_id := get_token_id(subword)) == PLACEHOLDER_ID:
            if JOINER in subword:
                continue
            sentence.masked_words[len(sentence.token_ids)] = subword
        sentence.token_ids.append(token_id)
        sentence.word_indices.append(word_index)
    return sentence


def fill_placeholders(
    hypothesis: Hypothesis,
    source: MaskedSentence,
    vocabulary: Vocabulary,
    translate_word: Callable[[str], tuple[str, float]],
) -> Translation:
    """Return the words of `hypothesis`, with the masked words of `source` translated.

    `translate_word` returns a translation and its probability. A suffix or linking element is
    dropped next to a placeholder or a sentence boundary, so nothing is attached to a replacement.
    """
    steps = list(
        zip(hypothesis.token_ids, hypothesis.log_probs, hypothesis.alignment or [], strict=True)
    )
    word_steps = (step[1:] for step in steps if step[0] != PLACEHOLDER_ID)
    placeholder_log_probs = (step[1] for step in steps if step[0] == PLACEHOLDER_ID)
    token_ids = match_placeholder_count(hypothesis.token_ids, source.token_ids)
    steps = [
        (token_id, next(placeholder_log_probs, INSERTED_TOKEN_LOG_PROB), UNALIGNED)
        if token_id == PLACEHOLDER_ID
        else (token_id, *next(word_steps))
        for token_id in token_ids
    ]
    source_positions = assign_placeholders(
        token_ids, [step[2] for step in steps], list(source.masked_words)
    )

    subwords, kept_ids, log_probs, alignment = [], [], [], []
    padded_ids = [PLACEHOLDER_ID, *token_ids, PLACEHOLDER_ID]
    for index, (token_id, log_prob, position) in enumerate(steps):
        subword = vocabulary.tokens[token_id]
        if token_id == PLACEHOLDER_ID:
            position = source_positions[index]
            subword, probability = translate_word(source.masked_words[position])
            log_prob += math.log(min(probability, 1.0))
        elif JOINER in subword and PLACEHOLDER_ID in (padded_ids[index], padded_ids[index + 2]):
            continue
        subwords.append(subword)
        kept_ids.append(token_id)
        log_probs.append(log_prob)
        alignment.append(position)
    filled_hypothesis = Hypothesis(kept_ids, hypothesis.score, log_probs, alignment)
    return build_translation(subwords, filled_hypothesis, source.word_indices)


def assign_placeholders(
    token_ids: TokenIds, alignment: list[int], masked_positions: list[int]
) -> dict[int, int]:
    """Map the index of each placeholder in `token_ids` to one of the source's `masked_positions`.

    A placeholder takes the masked word next to the source of its neighbor, so that a number stays
    with its noun when phrases are reordered. The others are filled in order.

    >>> assign_placeholders([PLACEHOLDER_ID, 7, 8, PLACEHOLDER_ID, 9], [-1, 4, 2, -1, 1], [0, 3])
    {0: 3, 3: 0}
    """
    indices = [index for index, token_id in enumerate(token_ids) if token_id == PLACEHOLDER_ID]
    assignment, unused_positions = dict[int, int](), list(masked_positions)
    for offset in (1, -1):
        for index in indices:
            if index in assignment or not 0 <= index + offset < len(alignment):
                continue
            neighbor_source = alignment[index + offset]
            if neighbor_source != UNALIGNED and neighbor_source - offset in unused_positions:
                unused_positions.remove(neighbor_source - offset)
                assignment[index] = neighbor_source - offset
    unassigned_indices = (index for index in indices if index not in assignment)
    return assignment | dict(zip(unassigned_indices, unused_positions, strict=True))


def match_placeholder_count(token_ids: TokenIds, reference_ids: TokenIds) -> TokenIds:
    """Return a copy of `token_ids` with as many placeholders as `reference_ids`.

    A missing placeholder is inserted at its relative position in `reference_ids`.

    >>> match_placeholder_count([7, PLACEHOLDER_ID, 8, 9], [PLACEHOLDER_ID, 5, PLACEHOLDER_ID, 6])
    [7, 3, 3, 8, 9]
    >>> match_placeholder_count([7, PLACEHOLDER_ID], [5])
    [7]
    """
    positions = [
        position for position, token_id in enumerate(reference_ids) if token_id == PLACEHOLDER_ID
    ]
    token_ids = list(token_ids)
    for _ in range(token_ids.count(PLACEHOLDER_ID) - len(positions)):
        token_ids.remove(PLACEHOLDER_ID)
    for position in positions[token_ids.count(PLACEHOLDER_ID) :]:
        token_ids.insert(round(position * len(token_ids) / len(reference_ids)), PLACEHOLDER_ID)
    return token_ids
