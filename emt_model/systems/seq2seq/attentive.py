"""The base class of the supervised systems with attention."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from emt_model.data.corpus import Corpus, Direction, list_directions
from emt_model.decoding.beam_search import StepFunction
from emt_model.nn.decoder_state import DecoderState
from emt_model.nn.layers import shift_right
from emt_model.systems.base import AttentionMap
from emt_model.systems.inputs import AcceptedInputs
from emt_model.systems.neural import NeuralSystem, compute_log_probabilities
from emt_model.systems.seq2seq.bitext import Bitext, ParallelBatch
from emt_model.text.vocabulary import Tokens
from emt_model.training.phase import TrainingPhase
from emt_model.training.settings import LanguageCodes, LengthPenalty, Seq2SeqSettings

ATTENTION_DECIMALS = 3
"""Enough precision for a heat map, and short in JSON."""


class AttentiveSettings(Seq2SeqSettings):
    sources: LanguageCodes | None = None
    pictured_only: bool = False
    choose_by: Literal["bleu"] = "bleu"
    normalize: LengthPenalty = 0.0

    def select_directions(self, directions: list[Direction]) -> list[Direction]:
        """Return the `directions` whose source is in `sources`, or all if `sources` is None."""
        return [
            direction
            for direction in directions
            if self.sources is None or direction.source in self.sources
        ]


class AttentiveSystem[SettingsT: AttentiveSettings](NeuralSystem[SettingsT]):
    """A system with a separate network and training phase for each direction.

    A subclass sets `networks`, and implements `encode`, `decode`, `compute_loss` and
    `build_optimization_config`.
    """

    networks: Any

    @classmethod
    def declare_inputs(cls, settings: SettingsT) -> AcceptedInputs:
        return AcceptedInputs(
            captions="parallel",
            training_images="required" if settings.pictured_only else "ignored",
            validation_pairs="required",
        )

    @classmethod
    def get_skip_reason(cls, settings: SettingsT, corpus: Corpus) -> str | None:
        if not (directions := settings.select_directions(corpus.directions)):
            return f"model.sources names none of {', '.join(corpus.train)}"
        return cls.declare_inputs(settings).find_missing_input(corpus, directions)

    @property
    def directions(self) -> list[Direction]:
        return self.settings.select_directions(list_directions(self.vocabularies))

    def build_training_phases(self, corpus: Corpus) -> Iterator[TrainingPhase[Any]]:
        return (self.build_direction_phase(direction, corpus) for direction in self.directions)

    def build_direction_phase(
        self, direction: Direction, corpus: Corpus
    ) -> TrainingPhase[ParallelBatch]:
        """Return the phase that trains the network of `direction`."""
        settings = self.settings
        source_captions, target_captions = (corpus.train[language] for language in direction)
        bitext = Bitext(
            direction,
            self.build_token_sequences(source_captions.tokens, direction.source),
            self.build_token_sequences(target_captions.tokens, direction.target),
            source_captions.find_parallel_indices(target_captions),
        )

        def build_batches(epoch: int, rng: np.random.Generator) -> list[ParallelBatch]:
            max_pair_count = settings.epoch_steps * settings.batch_size
            return bitext.sample_batches(settings.batch_size, max_pair_count, rng)

        def compute_batch_loss(batch: ParallelBatch) -> dict[str, Tensor]:
            feature_indices = source_captions.feature_indices[batch.source_indices]
            image_features = self.gather_image_features(feature_indices, corpus.features)
            return self.compute_loss(self.networks[direction], batch, image_features)

        return TrainingPhase(
            str(direction),
            list(self.networks[direction].parameters()),
            build_batches,
            compute_batch_loss,
            partial(self.compute_validation_metrics, corpus, [direction]),
            settings,
            monitor=self.select_monitor(corpus, [direction]),
            mode="max",
            **self.build_optimization_config(self.networks[direction]),
        )

    def build_optimization_config(self, network: Any) -> dict[str, Any]:
        """Return the optional keyword arguments of the `TrainingPhase` of `network`."""
        raise NotImplementedError

    def compute_loss(
        self, network: Any, batch: ParallelBatch, image_features: Tensor | None
    ) -> dict[str, Tensor]:
        """Return the "loss" of `network` on `batch`, and any other training metrics."""
        raise NotImplementedError

    def decode(
        self, token_ids: Tensor, state: Any, direction: Direction
    ) -> tuple[Tensor, DecoderState]:
        """Return the logits (hypotheses, length, vocabulary) after each of `token_ids`
        (hypotheses, length), and the next state. In evaluation mode, it has the `attention`."""
        raise NotImplementedError

    def build_step_function(self, direction: Direction) -> StepFunction:
        def decode_step(token_ids: Tensor, state: DecoderState) -> tuple[Tensor, DecoderState]:
            logits, state = self.decode(token_ids[:, None], state, direction)
            return compute_log_probabilities(logits[:, 0]), state

        return decode_step

    @torch.no_grad()
    def compute_attention_map(
        self, source_tokens: Tokens, direction: Direction, image_features: Tensor | None
    ) -> AttentionMap:
        target_tokens = self.translate_best([source_tokens], direction, image_features)[0]
        sentences = list(zip((source_tokens, target_tokens), direction, strict=True))
        source_ids, target_ids = (
            self.build_token_sequences([tokens], language).pad_batch(np.arange(1), append_eos=True)
            for tokens, language in sentences
        )
        if image_features is not None:
            image_features = image_features.to(self.device)
        state = self.encode(source_ids, direction, image_features)
        attention = self.decode(shift_right(target_ids), state, direction)[1].attention
        assert attention is not None
        source_subwords, target_subwords = (
            [*self.vocabularies[language].segment_tokens(tokens), "</s>"]
            for tokens, language in sentences
        )
        rounded_weights = attention[0].double().round(decimals=ATTENTION_DECIMALS).tolist()
        return AttentionMap(source_subwords, target_subwords, rounded_weights)
