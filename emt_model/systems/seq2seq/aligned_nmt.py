"""The supervised upper bound of Lee et al. (2018): a GRU encoder-decoder without attention."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat
from torch import Tensor

from emt_model.data.corpus import Corpus, Direction
from emt_model.nn.agent_modules import Listener, Speaker, SpeakerState, reverse_messages
from emt_model.nn.layers import KeyedModuleDict
from emt_model.nn.losses import loss_per_sentence
from emt_model.systems.inputs import AcceptedInputs
from emt_model.systems.recurrent import RecurrentSettings, RecurrentSystem
from emt_model.systems.seq2seq.bitext import Bitext, ParallelBatch
from emt_model.text.vocabulary import Vocabulary
from emt_model.training.batching import interleave_batches
from emt_model.training.phase import TrainingPhase
from emt_model.training.schedules import TrapezoidalSchedule
from emt_model.training.settings import EpochCount

LR_SCHEDULE = TrapezoidalSchedule(final_factor=0.05, decay_slope=2)
"""Decays over about the second half of training, so that a short run still converges."""


class Settings(RecurrentSettings):
    epochs: EpochCount = 6
    lr: PositiveFloat = 4e-3
    dropout: float = Field(0.1, ge=0, lt=1)


class AlignedNmt(RecurrentSystem[Settings]):
    """An encoder for each direction and a decoder for each language, trained on parallel text."""

    settings_class = Settings

    def __init__(self, settings: Settings, vocabularies: dict[str, Vocabulary], feature_dim: int):
        super().__init__(settings, vocabularies, feature_dim)
        self.encoders = KeyedModuleDict(
            {
                direction: Listener(*self.get_rnn_dimensions(direction.source))
                for direction in self.directions
            }
        )
        self.decoders = KeyedModuleDict(
            {language: Speaker(*self.get_rnn_dimensions(language)) for language in vocabularies}
        )

    @classmethod
    def declare_inputs(cls, settings: Settings) -> AcceptedInputs:
        return replace(
            super().declare_inputs(settings), captions="parallel", training_images="ignored"
        )

    def find_target_candidates(self, corpus: Corpus, direction: Direction) -> list[list[int]]:
        """Return, for each source caption, the indices of the target captions to pair it with."""
        return corpus.train[direction.source].find_parallel_indices(corpus.train[direction.target])

    def build_training_phases(self, corpus: Corpus) -> Iterator[TrainingPhase[Any]]:
        settings = self.settings
        sequences = {
            language: self.build_token_sequences(captions.tokens, language)
            for language, captions in corpus.train.items()
        }
        bitexts = [
            Bitext(
                direction,
                sequences[direction.source],
                sequences[direction.target],
                self.find_target_candidates(corpus, direction),
            )
            for direction in self.directions
        ]
        pairs_per_direction = settings.epoch_steps * settings.batch_size // len(bitexts) + 1

        def build_batches(epoch: int, rng: np.random.Generator) -> list[ParallelBatch]:
            batch_lists = [
                bitext.sample_batches(settings.batch_size, pairs_per_direction, rng)
                for bitext in bitexts
            ]
            return interleave_batches(batch_lists)

        yield TrainingPhase(
            "translation",
            list(self.parameters()),
            build_batches,
            self.compute_loss,
            partial(self.compute_validation_metrics, corpus),
            settings,
            monitor=self.select_monitor(corpus),
            mode="max",
            lr_schedule=partial(LR_SCHEDULE.compute_lr_factor, epoch_count=settings.epochs),
        )

    def compute_loss(self, batch: ParallelBatch) -> dict[str, Tensor]:
        hidden_state = self.encode(batch.source_ids, batch.direction, None).hidden_state
        logits = self.decoders[batch.direction.target](hidden_state, batch.target_ids)
        return {"loss": loss_per_sentence(logits, batch.target_ids)}

    def encode(
        self, source_ids: Tensor, direction: Direction, image_features: Tensor | None
    ) -> SpeakerState:
        """Encode `source_ids` in reverse order, as in Sutskever et al. (2014)."""
        return SpeakerState(self.encoders[direction](reverse_messages(source_ids)))

    def step(
        self, token_ids: Tensor, state: SpeakerState, target_language: str
    ) -> tuple[Tensor, SpeakerState]:
        return self.decoders[target_language].step(token_ids, state)
