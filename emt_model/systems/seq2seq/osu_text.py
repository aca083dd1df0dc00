"""OSU2, the text-only translator of Ma et al. (2017), trained as in their section 3.2."""

from functools import partial
from typing import Any

import torch
from pydantic import Field, PositiveFloat
from torch import Tensor

from emt_model.data.corpus import Direction
from emt_model.nn.layers import KeyedModuleDict, shift_right
from emt_model.nn.losses import loss_per_sentence
from emt_model.nn.luong import Luong, LuongState
from emt_model.systems.seq2seq.attentive import AttentiveSettings, AttentiveSystem
from emt_model.systems.seq2seq.bitext import ParallelBatch
from emt_model.text.vocabulary import Vocabulary
from emt_model.training.averaging import ExponentialAverager
from emt_model.training.schedules import TrapezoidalSchedule
from emt_model.training.settings import BeamSizes, Dimension, EpochCount, LengthRewards

GERMAN_DROPOUT, DEFAULT_DROPOUT = 0.6, 0.4
"""The paper's rates for German and French targets; other languages use the French rate."""

MAX_GRAD_NORM = 5.0
"""OpenNMT's default for SGD with a learning rate of 1."""

LR_SCHEDULE = TrapezoidalSchedule(final_factor=0.05, decay_slope=3)
"""Decays over about the last third of training, because SGD is slow at lower rates."""

AVERAGING_EPOCH_COUNT = 1.0
"""The time constant of the weight average, which smooths the noise of SGD's large steps."""


class Settings(AttentiveSettings):
    embedding: Dimension = 500
    hidden: Dimension = Field(500, multiple_of=2)
    dropout: float | None = Field(None, ge=0, lt=1)
    epochs: EpochCount = 18
    patience: EpochCount = 8
    lr: PositiveFloat = 1.0
    beams: BeamSizes = [1, 2, 5, 10]
    rewards: LengthRewards = [0.0, 0.1, 0.5, 1.0]


class OsuText(AttentiveSystem[Settings]):
    settings_class = Settings
    networks: KeyedModuleDict[Direction, Luong]

    def __init__(self, settings: Settings, vocabularies: dict[str, Vocabulary], feature_dim: int):
        super().__init__(settings, vocabularies, feature_dim)

        def build_network(direction: Direction) -> Luong:
            paper_dropout = GERMAN_DROPOUT if direction.target == "de" else DEFAULT_DROPOUT
            return Luong(
                (len(vocabularies[direction.source]), len(vocabularies[direction.target])),
                settings.embedding,
                settings.hidden,
                paper_dropout if settings.dropout is None else settings.dropout,
                0 if self.image_requirement == "ignored" else feature_dim,
            )

        self.networks = KeyedModuleDict(
            {direction: build_network(direction) for direction in self.directions}
        )

    def build_optimization_config(self, network: Luong) -> dict[str, Any]:
        return {
            "build_optimizer": torch.optim.SGD,
            "max_grad_norm": MAX_GRAD_NORM,
            "lr_schedule": partial(LR_SCHEDULE.compute_lr_factor, epoch_count=self.settings.epochs),
            "build_averager": partial(ExponentialAverager, epoch_count=AVERAGING_EPOCH_COUNT),
        }

    def compute_loss(
        self, network: Luong, batch: ParallelBatch, image_features: Tensor | None
    ) -> dict[str, Tensor]:
        state = self.encode(batch.source_ids, batch.direction, image_features)
        logits, _ = network.decode(shift_right(batch.target_ids), state)
        return {"loss": loss_per_sentence(logits, batch.target_ids)}

    def encode(
        self, source_ids: Tensor, direction: Direction, image_features: Tensor | None
    ) -> LuongState:
        return self.networks[direction].encode(source_ids, image_features)

    def decode(
        self, token_ids: Tensor, state: LuongState, direction: Direction
    ) -> tuple[Tensor, LuongState]:
        return self.networks[direction].decode(token_ids, state)
