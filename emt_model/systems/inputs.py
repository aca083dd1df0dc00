"""The declaration of the inputs that a system accepts, and its application to a corpus."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np

from emt_model.data.corpus import MISSING_INDEX, Corpus, Direction

type Requirement = Literal["ignored", "optional", "required"]
type Acceptance = Literal["ignored", "optional"]


@dataclass(frozen=True, kw_only=True)
class AcceptedInputs:
    """What a system is passed. It is skipped on a corpus that lacks a required input.

    Each kind of input is one field. A new field defaults to "ignored", so that no existing system
    receives the new input.
    """

    captions: Literal["disjoint", "partitioned", "parallel"] = "disjoint"
    """The training captions. "disjoint": each image's captions are in one language.
    "partitioned": every language has both image partitions, but no pair ids. "parallel": captions
    with pair ids."""
    training_images: Requirement = "optional"
    """With "optional", each language needs some captions with an image. With "required", the
    captions without one are also removed."""
    source_images: Requirement = "ignored"
    """Whether `translate` uses the image of each sentence."""
    validation_pairs: Requirement = "ignored"
    """Whether the validation captions have pair ids."""
    shared_images: Acceptance = "ignored"
    """Whether `data.disjoint=false` replaces the disjoint captions with all training captions."""
    sentence_pairs: Acceptance = "ignored"
    """Whether the system is passed `Corpus.parallel`, which then makes images optional."""
    glossary: Acceptance = "ignored"
    """Whether the system is passed `Corpus.glossary`, which then makes images optional."""
    monolingual: Acceptance = "ignored"
    """Whether the system is passed `Corpus.monolingual`."""

    @property
    def uses_images(self) -> bool:
        """Whether training or translation reads image features."""
        return self.training_images != "ignored" or self.source_images != "ignored"

    def filter_corpus(self, corpus: Corpus) -> Corpus:
        """Return `corpus` without the inputs that are not accepted."""
        if self.training_images == "required":
            corpus = corpus.select_with_images()
        if self.validation_pairs == "ignored":
            unpaired_captions = {
                language: replace(captions, pair_ids=np.full(len(captions), MISSING_INDEX))
                for language, captions in corpus.val.items()
            }
            corpus = replace(corpus, val=unpaired_captions)
        return replace(
            corpus,
            parallel={} if self.sentence_pairs == "ignored" else corpus.parallel,
            glossary={} if self.glossary == "ignored" else corpus.glossary,
            monolingual={} if self.monolingual == "ignored" else corpus.monolingual,
        )

    def find_missing_input(self, corpus: Corpus, directions: list[Direction]) -> str | None:
        """Return a clause that names an input that `corpus` lacks for `directions`, or None."""
        corpus = self.filter_corpus(corpus)
        if self.training_images != "ignored" and (languages := _list_ungrounded_languages(corpus)):
            return f"no training caption in {' or '.join(languages)} has an image"
        for split_name, captions, requires_pairs in (
            ("training", corpus.train, self.captions == "parallel"),
            ("validation", corpus.val, self.validation_pairs == "required"),
        ):
            for source, target in directions if requires_pairs else []:
                if not any(captions[source].find_parallel_indices(captions[target])):
                    return (
                        f"no {split_name} captions in {source} and {target} "
                        "share a pair or an image"
                    )
        return None


ALL_EVIDENCE = AcceptedInputs(
    shared_images="optional", sentence_pairs="optional", glossary="optional", monolingual="optional"
)
"""The inputs of a system that learns from everything that the user has."""


def _list_ungrounded_languages(corpus: Corpus) -> list[str]:
    """Return the languages without images that lack pairs and terms with another language."""
    unlinked_languages = {
        language
        for pair in combinations(corpus.train, 2)
        if not corpus.list_sentence_pairs(direction := Direction(*pair))
        and not corpus.list_terms(direction)
        for language in pair
    }
    return [
        language
        for language, captions in corpus.train.items()
        if language in unlinked_languages and (captions.feature_indices == MISSING_INDEX).all()
    ]
