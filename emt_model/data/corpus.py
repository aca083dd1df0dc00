"""The captions, image features and other evidence that a system is trained and validated on."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import permutations
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from emt_model.text.vocabulary import Tokens

if TYPE_CHECKING:
    from torch import Tensor

type IndexArray = NDArray[np.int64]
type TokenPairs = list[tuple[Tokens, Tokens]]
"""Sentences or terms in a source language, each with a translation."""

MISSING_INDEX = -1
"""The feature index, pair id or image id of a caption that has none."""


class Direction(NamedTuple):
    """A source and a target language code."""

    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source}-{self.target}"

    @property
    def reversed(self) -> "Direction":
        return Direction(self.target, self.source)


def list_directions(languages: Iterable[str]) -> list[Direction]:
    """Return every ordered pair of `languages`."""
    return [Direction(*pair) for pair in permutations(languages, 2)]


def group_indices_by_value(values: IndexArray) -> dict[int, list[int]]:
    """Map each of `values`, except `MISSING_INDEX`, to the indices at which it occurs.

    >>> group_indices_by_value(np.array([7, MISSING_INDEX, 7, 8]))
    {7: [0, 2], 8: [3]}
    """
    indices_by_value: dict[int, list[int]] = {}
    for index, value in enumerate(values.tolist()):
        if value != MISSING_INDEX:
            indices_by_value.setdefault(value, []).append(index)
    return indices_by_value


@dataclass
class Captions:
    """The captions of one language. Each field has one entry per caption."""

    texts: list[str]
    tokens: list[Tokens]
    feature_indices: IndexArray
    """The row of the caption's image in `Corpus.features`."""
    pair_ids: IndexArray
    """Captions that are translations of each other share an id."""
    image_ids: IndexArray
    """Captions of the same image share an id, even if the image file is missing."""
    partition_ids: IndexArray | None = None
    """The half of the images, 0 or 1, that the caption belongs to. Set only for a community."""

    def __len__(self) -> int:
        return len(self.tokens)

    def select_rows(self, indices: Iterable[int]) -> Self:
        """Return the captions at `indices`."""
        indices = list(indices)
        return type(self)(
            texts=[self.texts[index] for index in indices],
            tokens=[self.tokens[index] for index in indices],
            feature_indices=self.feature_indices[indices],
            pair_ids=self.pair_ids[indices],
            image_ids=self.image_ids[indices],
            partition_ids=None if self.partition_ids is None else self.partition_ids[indices],
        )

    def select_with_images(self) -> Self:
        """Return the captions that have image features."""
        return self.select_rows(np.flatnonzero(self.feature_indices != MISSING_INDEX))

    def select_partitions(self, *partition_ids: int) -> Self:
        """Return the captions in `partition_ids`, or all captions if they are not partitioned."""
        if self.partition_ids is None:
            return self
        return self.select_rows(np.flatnonzero(np.isin(self.partition_ids, partition_ids)))

    def sample_rows(self, max_count: int) -> Self:
        """Return at most `max_count` evenly spaced captions."""
        sample_size = min(max_count, len(self))
        return self.select_rows(np.linspace(0, len(self) - 1, sample_size, dtype=np.int64))

    def find_parallel_indices(self, targets: "Captions") -> list[list[int]]:
        """Return, for each caption, the indices of the `targets` that have its pair id."""
        indices_by_pair_id = group_indices_by_value(targets.pair_ids)
        return [indices_by_pair_id.get(pair_id, []) for pair_id in self.pair_ids.tolist()]

    def find_same_image_indices(self, targets: "Captions | None" = None) -> list[list[int]]:
        """Return, for each caption, the indices of the `targets` that have its image.

        By default, the targets are these captions, so each list includes the caption itself.
        """
        indices_by_image_id = group_indices_by_value(
            (self if targets is None else targets).image_ids
        )
        return [
            indices_by_image_id.get(image_id, [index] if targets is None else [])
            for index, image_id in enumerate(self.image_ids.tolist())
        ]

    def select_with_references(self, targets: "Captions") -> tuple[Self, list[list[Tokens]]]:
        """Return the captions that have translations in `targets`, and those translations."""
        reference_indices = {
            source_index: target_indices
            for source_index, target_indices in enumerate(self.find_parallel_indices(targets))
            if target_indices
        }
        references = [
            [targets.tokens[index] for index in target_indices]
            for target_indices in reference_indices.values()
        ]
        return self.select_rows(reference_indices), references


@dataclass
class Corpus:
    """Training and validation captions by language, and the features of their images."""

    train: dict[str, Captions]
    val: dict[str, Captions]
    features: "Tensor"
    """Shape (image_count, feature_dim), in float16."""
    parallel: dict[str, Captions] = field(default_factory=dict)
    """The given sentence pairs, joined by pair id. Only those that are captions are in `train`."""
    glossary: dict[Direction, TokenPairs] = field(default_factory=dict)
    """The given terms. Each language pair is stored in one of its directions."""
    monolingual: dict[str, list[Tokens]] = field(default_factory=dict)
    """Sentences without an image or a translation, possibly from another domain than `train`."""

    @property
    def directions(self) -> list[Direction]:
        return list_directions(self.train)

    def list_sentence_pairs(self, direction: Direction) -> TokenPairs:
        """Return each sentence of `parallel` in the source language with each translation."""
        if not self.parallel.keys() >= set(direction):
            return []
        sources, targets = (self.parallel[language] for language in direction)
        sources, references = sources.select_with_references(targets)
        return [
            (tokens, translation)
            for tokens, translations in zip(sources.tokens, references, strict=True)
            for translation in translations
        ]

    def list_terms(self, direction: Direction) -> TokenPairs:
        """Return the entries of `glossary` as (source term, target term)."""
        reversed_terms = self.glossary.get(direction.reversed, [])
        return self.glossary.get(direction, []) + [terms[::-1] for terms in reversed_terms]

    def select_with_images(self) -> Self:
        """Return the corpus without the training captions that have no image features."""
        train_captions = {
            language: captions.select_with_images() for language, captions in self.train.items()
        }
        return replace(self, train=train_captions)
