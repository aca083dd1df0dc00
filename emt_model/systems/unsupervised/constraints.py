"""Decoding constraints against repetition, lost placeholders and untranslated source words."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from emt_model.nn.decoder_state import DecoderState
from emt_model.systems.unsupervised.lexical_bias import LexicalBiasState
from emt_model.systems.unsupervised.placeholders import PLACEHOLDER_ID
from emt_model.text.vocabulary import EOS

MISSING_PLACEHOLDER_PENALTY = 4.0
"""In nats, on EOS. It is finite, because a missing placeholder can be inserted after decoding."""
REPETITION_PENALTY = 4.0
"""In nats. It is finite, because some correct translations contain a repetition."""


@dataclass(frozen=True)
class ConstrainedState(DecoderState):
    network_state: LexicalBiasState
    remaining_placeholder_count: Tensor
    """(hypotheses,): the placeholders of the source that are not yet in the output."""
    prefix_ids: Tensor
    """(hypotheses, length): the decoder's inputs so far."""

    def align_tokens(self, token_ids: Tensor, parent_rows: Tensor) -> Tensor:
        return self.network_state.align_tokens(token_ids, parent_rows)


def extend_state(network_state: LexicalBiasState, source_ids: Tensor) -> ConstrainedState:
    """Add each sentence's placeholder count and an empty output prefix to `network_state`."""
    return ConstrainedState(network_state, (source_ids == PLACEHOLDER_ID).sum(1), source_ids[:, :0])


def apply_decoding_constraints(
    token_ids: Tensor, logits: Tensor, state: ConstrainedState, coverage_penalty: float
) -> tuple[Tensor, ConstrainedState]:
    """Return the penalized log-probabilities (hypotheses, vocabulary) and the next state.

    `logits` and `state` are the decoder's output for `token_ids`. `coverage_penalty` applies to EOS
    for each untranslated source word.
    """
    remaining_count = state.remaining_placeholder_count - (token_ids == PLACEHOLDER_ID).long()
    prefix_ids = torch.cat([state.prefix_ids, token_ids[:, None]], 1)

    log_probs = logits.log_softmax(1, dtype=torch.float32)
    log_probs.scatter_add_(1, prefix_ids, -REPETITION_PENALTY * find_repetitions(prefix_ids))
    log_probs[:, PLACEHOLDER_ID].masked_fill_(remaining_count == 0, -torch.inf)
    log_probs[:, EOS] -= (
        MISSING_PLACEHOLDER_PENALTY * remaining_count
        + coverage_penalty * state.network_state.count_untranslated_words()
    )
    next_state = replace(state, remaining_placeholder_count=remaining_count, prefix_ids=prefix_ids)
    return log_probs, next_state


def find_repetitions(prefix_ids: Tensor) -> Tensor:
    """Return a mask over `prefix_ids` (hypotheses, length) of the tokens not to generate next.

    Such a token would repeat the last token or an earlier trigram. Placeholders are exempt.

    >>> find_repetitions(torch.tensor([[5, 6, 7, 5, 6]])).int().tolist()
    [[0, 0, 1, 0, 1]]
    """
    is_repetition = torch.zeros_like(prefix_ids, dtype=torch.bool)
    matches_first = prefix_ids[:, :-2] == prefix_ids[:, -2:-1]
    matches_second = prefix_ids[:, 1:-1] == prefix_ids[:, -1:]
    is_repetition[:, 2:] = matches_first & matches_second
    is_repetition[:, -1] = True
    return is_repetition & (prefix_ids != PLACEHOLDER_ID)
