"""The base class of all systems. A system is trained on a corpus and translates token lists."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from emt_model.data.corpus import (
    MISSING_INDEX,
    Captions,
    Corpus,
    Direction,
    IndexArray,
    list_directions,
)
from emt_model.errors import UserError
from emt_model.evaluation.metrics import CorpusScore
from emt_model.inference.decoding_options import (
    DEFAULT_OPTIONS,
    DecodingOptions,
    DirectionDecoding,
    SearchParameters,
)
from emt_model.inference.translation import Translation
from emt_model.nn.agent_modules import ImageEncoder
from emt_model.systems.inputs import AcceptedInputs, Requirement
from emt_model.systems.paragraphs import translate_by_sentence
from emt_model.text.vocabulary import Tokens, Vocabulary
from emt_model.training.phase import TrainingPhase
from emt_model.training.settings import SystemSettings

ROUND_TRIP_SAMPLE_SIZE = 500
"""Captions per round-trip score. Each is decoded twice per epoch, so the sample is small."""
STATISTICS_SAMPLE_SIZE = 5000
"""Captions per language from which a mean or variance is estimated, at a bounded cost."""
REMOVED_HOOKS = {
    "lessons": "build_training_phases",
    **dict.fromkeys(["supervised", "communal", "usable", "pictures", "obstacle"], "declare_inputs"),
}
"""The replacement of each removed hook. A subclass's override of one would be silently ignored."""


class GameRound(NamedTuple):
    """One round of the referential game. All indices are rows of `Corpus.features`."""

    candidate_indices: list[int]
    target_index: int
    message: Tokens
    predicted_index: int


class AttentionMap(NamedTuple):
    source_tokens: list[str]
    target_tokens: list[str]
    weights: list[list[float]]
    """The attention weights, with shape (len(target_tokens), len(source_tokens))."""


class System[SettingsT: SystemSettings](nn.Module, ABC):
    """A translation system. One that decodes by beam search derives from `NeuralSystem`."""

    settings_class: ClassVar[type[SystemSettings]]
    can_describe_images: ClassVar[bool] = False
    """Whether the system implements `describe_images`."""
    training_search: ClassVar[SearchParameters] = SearchParameters()
    """The search in training and before tuning. It is a constant, so that training does not depend
    on the search settings."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for hook, replacement in REMOVED_HOOKS.items():
            if hook in vars(cls):
                raise UserError(
                    f"{cls.__module__}.{cls.__name__} defines {hook}, which is no longer a hook. "
                    f"Define {replacement} instead; see docs/extending.md."
                )

    def __init__(
        self, settings: SettingsT, vocabularies: dict[str, Vocabulary], feature_dim: int
    ) -> None:
        super().__init__()
        self.settings, self.vocabularies, self.feature_dim = settings, vocabularies, feature_dim
        self.decoding = {
            str(direction): DirectionDecoding(self.training_search, length_ratio=1.0)
            for direction in self.directions
        }

    @classmethod
    def declare_inputs(cls, settings: SettingsT) -> AcceptedInputs:
        """Return the inputs that the system accepts with `settings`."""
        return AcceptedInputs()

    @classmethod
    def select_training_data(cls, settings: SettingsT, corpus: Corpus) -> Corpus:
        """Return the part of `corpus` that the system is passed."""
        return cls.declare_inputs(settings).filter_corpus(corpus)

    @classmethod
    def get_skip_reason(cls, settings: SettingsT, corpus: Corpus) -> str | None:
        """Return why the system cannot be trained on `corpus`, or None if it can."""
        return cls.declare_inputs(settings).find_missing_input(corpus, corpus.directions)

    @classmethod
    def learn_vocabularies(cls, settings: SettingsT, corpus: Corpus) -> dict[str, Vocabulary]:
        """Return the vocabulary of each training language."""
        return {
            language: Vocabulary.learn(captions.tokens)
            for language, captions in corpus.train.items()
        }

    def prepare(self, corpus: Corpus) -> None:
        """Fit everything that needs no gradient descent. Runs before the training phases."""

    def calibrate_image_encoders(self, corpus: Corpus) -> None:
        """Fit each image encoder's input normalization to training images of all languages."""
        feature_indices = [
            captions.sample_rows(STATISTICS_SAMPLE_SIZE).feature_indices
            for captions in corpus.select_with_images().train.values()
        ]
        image_features = corpus.features[np.concatenate(feature_indices)]
        for module in self.modules():
            if isinstance(module, ImageEncoder):
                module.calibrate(image_features)

    def build_training_phases(self, corpus: Corpus) -> Iterator[TrainingPhase[Any]]:
        """Yield the training phases. Each one is run before the next one is built."""
        return iter(())

    @abstractmethod
    def translate(
        self,
        sentences: Sequence[Tokens],
        direction: Direction,
        image_features: Tensor | None = None,
        options: DecodingOptions = DEFAULT_OPTIONS,
    ) -> list[list[Translation]]:
        """Return 1 to `options.n_best` translations of each non-empty sentence, best first.

        `image_features` has shape (len(sentences), feature_dim). The call changes no state.
        """

    def describe_images(self, image_features: Tensor, language: str) -> list[Tokens]:
        """Return a caption in `language` for each row of `image_features` (images, dim)."""
        raise NotImplementedError

    def play_game(
        self, captions: Captions, features: Tensor, direction: Direction
    ) -> list[GameRound]:
        """Return game rounds on the images of `captions`, or none if the system has no game."""
        return []

    def compute_attention_map(
        self, source_tokens: Tokens, direction: Direction, image_features: Tensor | None
    ) -> AttentionMap | None:
        """Return the attention while translating `source_tokens`, or None if there is none."""
        return None

    def gather_image_features(self, feature_indices: IndexArray, features: Tensor) -> Tensor | None:
        """Return `features[feature_indices]` for `translate`, with NaN rows for missing images."""
        if self.image_requirement == "ignored":
            return None
        is_missing = torch.from_numpy(feature_indices == MISSING_INDEX).to(features.device)
        return features[feature_indices].masked_fill(is_missing[:, None], torch.nan)

    def translate_paragraphs(
        self,
        paragraphs: Sequence[Tokens],
        direction: Direction,
        image_features: Tensor | None = None,
        options: DecodingOptions = DEFAULT_OPTIONS,
    ) -> list[list[Translation]]:
        """Translate `paragraphs` of any length, empty ones included, sentence by sentence.

        A system that requires images gets each paragraph unsplit, because it has one image.
        """

        def translate_sentences(
            sentences: list[Tokens], paragraph_indices: list[int]
        ) -> list[list[Translation]]:
            features = None if image_features is None else image_features[paragraph_indices]
            return self.translate(sentences, direction, features, options)

        keep_unsplit = self.image_requirement == "required"
        return translate_by_sentence(paragraphs, translate_sentences, options.n_best, keep_unsplit)

    def translate_best(
        self,
        paragraphs: Sequence[Tokens],
        direction: Direction,
        image_features: Tensor | None = None,
        options: DecodingOptions = DEFAULT_OPTIONS,
    ) -> list[Tokens]:
        """Return the tokens of the best translation of each of `paragraphs`."""
        n_best_lists = self.translate_paragraphs(paragraphs, direction, image_features, options)
        return [translations[0].words for translations in n_best_lists]

    def score_round_trip(self, captions: Captions, direction: Direction) -> CorpusScore:
        """Return the BLEU of `captions` translated forward and back. Needs no parallel text."""
        sources = captions.sample_rows(ROUND_TRIP_SAMPLE_SIZE).tokens
        translations = self.translate_best(sources, direction)
        reconstructions = self.translate_best(translations, direction.reversed)
        return CorpusScore("bleu", reconstructions, [[source] for source in sources])

    @property
    def accepted_inputs(self) -> AcceptedInputs:
        return self.declare_inputs(self.settings)

    @property
    def image_requirement(self) -> Requirement:
        """Whether `translate` uses the image of each sentence."""
        return self.accepted_inputs.source_images

    @property
    def validation_directions(self) -> list[Direction]:
        """The directions whose validation scores select the best epoch."""
        return self.directions

    @property
    def directions(self) -> list[Direction]:
        return list_directions(self.vocabularies)

    @property
    def device(self) -> torch.device:
        return next(chain(self.parameters(), self.buffers())).device
