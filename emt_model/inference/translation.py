"""A system's output for one input, and the concatenation of such outputs. Needs no torch."""

from collections.abc import Iterable, Sequence
from itertools import chain, product
from typing import NamedTuple, Self

from emt_model.text.vocabulary import Tokens

UNALIGNED = -1
"""The alignment of an output word that translates no source word."""


class Translation(NamedTuple):
    words: Tokens
    score: float
    """Ranks the translations of one input, the highest first. It is not a probability.

    After beam search it includes the length reward and normalization, so it can be positive.
    A copied word costs nothing, so untranslatable input can score 0.
    """
    log_probs: list[float]
    """For each word, the system's log-probability of it, which is at most 0 and uncalibrated."""
    alignment: list[int] | None = None
    """For each word, the index of its source word or `UNALIGNED`. None if the system has none."""

    @classmethod
    def from_score(cls, words: Tokens, score: float, source_index: int | None = None) -> Self:
        """Return a translation that was scored as a unit, with `score` divided among `words`.

        All words are aligned to `source_index`, if it is given.
        """
        alignment = None if source_index is None else [source_index] * len(words)
        return cls(words, score, [min(score, 0.0) / len(words) for _ in words], alignment)

    def remap_alignment(self, source_indices: Sequence[int]) -> Self:
        """Return a copy in which each source index `i` is replaced by `source_indices[i]`."""
        if self.alignment is None:
            return self
        return self._replace(
            alignment=[UNALIGNED if i == UNALIGNED else source_indices[i] for i in self.alignment]
        )


def combine_n_best(n_best_lists: Iterable[list[Translation]], n_best: int) -> list[Translation]:
    """Return the `n_best` highest-scoring concatenations of one translation from each list.

    Alignments are concatenated unchanged, so they must already index the whole source.
    """
    # A prefix is a linked list of (previous node, translation), so extending it copies nothing.
    prefixes: list[tuple[float, _Node]] = [(0.0, None)]
    for translations in n_best_lists:
        extensions = [
            (score + translation.score, (node, translation))
            for (score, node), translation in product(prefixes, translations)
        ]
        prefixes = [*sorted(extensions, key=lambda extension: -extension[0])[:n_best]]
    return [_concatenate_parts(node, score) for score, node in prefixes]


type _Node = tuple[_Node, Translation] | None


def _concatenate_parts(node: _Node, score: float) -> Translation:
    parts = []
    while node is not None:
        node, part = node
        parts.append(part)
    parts.reverse()
    alignments = [part.alignment for part in parts if part.alignment is not None]
    return Translation(
        [word for part in parts for word in part.words],
        score,
        [log_prob for part in parts for log_prob in part.log_probs],
        list(chain.from_iterable(alignments)) if len(alignments) == len(parts) else None,
    )
