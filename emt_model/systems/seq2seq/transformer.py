"""The supervised upper bound: the Transformer of `roundtrip`, trained on the parallel text.

Its dimensions follow Transformer-Tiny (Wu et al. 2021). All languages share one subword vocabulary.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field, PositiveFloat
from torch import Tensor, nn

from emt_model.data.corpus import Corpus, Direction
from emt_model.nn import transformer
from emt_model.nn.layers import KeyedModuleDict, TokenDropout, shift_right
from emt_model.nn.losses import compute_consistency_loss, loss_per_token
from emt_model.nn.transformer import TransformerState
from emt_model.systems.seq2seq.attentive import AttentiveSettings, AttentiveSystem
from emt_model.systems.seq2seq.bitext import ParallelBatch
from emt_model.text.vocabulary import Vocabulary
from emt_model.training.averaging import CheckpointAverager
from emt_model.training.muon import MuonAdamW, list_hidden_matrices
from emt_model.training.phase import TrainingPhase
from emt_model.training.schedules import TrapezoidalSchedule
from emt_model.training.settings import (
    BatchSize,
    BeamSizes,
    CheckpointCount,
    EpochCount,
    LayerCount,
    LengthRewards,
    MergeCount,
    TransformerWidth,
)

HEAD_COUNT, FEED_FORWARD_RATIO = 4, 2
"""As in Transformer-Tiny, whose feed-forward layers are twice as wide as the model."""

ADAM_BETAS = 0.9, 0.98
"""The values of Vaswani et al. (2017)."""

WEIGHT_DECAY = 0.05
"""Limits overfitting, since a caption corpus has few sentence pairs for a Transformer."""

LR_SCHEDULE = TrapezoidalSchedule(final_factor=0.1, decay_slope=1.5, warmup_slope=20)
"""Warms up for 5% of training, so that the first updates are stable, and decays over the last
60%."""

EPOCHS_PER_AVERAGED_CHECKPOINT = 5
"""Limits the checkpoint average to about a fifth of the run, so that a short run does not include
its early epochs."""

REVERSED_BATCH_PROBABILITY = 0.5
"""In bidirectional pretraining. Batches are reversed, not added, so all epochs cost the same."""


class Settings(AttentiveSettings):
    width: TransformerWidth = 128
    layers: LayerCount = 4
    merges: MergeCount = 6000
    dropout: float = Field(0.2, ge=0, lt=1)
    word_dropout: float = Field(0.1, ge=0, lt=1)
    consistency_weight: float = Field(0.0, ge=0, le=100)
    """The weight of SimCut's KL divergence (Gao et al. 2022), after pretraining. 0 is off."""
    bidirectional_fraction: float = Field(0.0, ge=0, lt=1)
    """The initial fraction of `epochs` in which a network also trains on the reverse direction."""
    optimizer: Literal["adamw", "muon"] = "adamw"
    """The optimizer of the hidden matrices. AdamW updates all other parameters."""
    averaged: CheckpointCount = 8
    epochs: EpochCount = 70
    patience: EpochCount = 20
    batch_size: BatchSize = 128
    lr: PositiveFloat = 4e-3
    beams: BeamSizes = [5]
    rewards: LengthRewards = [0.0, 0.5, 0.75, 1.0, 1.25, 1.5]


class TrainingBatch(NamedTuple):
    pairs: ParallelBatch
    is_pretraining: bool
    """Pretraining omits SimCut, which halves the cost of its steps."""


class TransformerNetwork(nn.Module):
    """The embeddings and the Transformer of one direction."""

    def __init__(self, direction: Direction, vocabulary_size: int, settings: Settings) -> None:
        super().__init__()
        self.embeddings = transformer.TiedEmbedding(vocabulary_size, settings.width)
        self.transformer = transformer.Transformer(
            languages=list(direction),
            model_dim=settings.width,
            feed_forward_dim=FEED_FORWARD_RATIO * settings.width,
            head_count=HEAD_COUNT,
            layer_count=settings.layers,
            dropout=settings.dropout,
        )

    def forward(self, batch: ParallelBatch, perturb_tokens: Callable[[Tensor], Tensor]) -> Tensor:
        """Return the teacher-forced logits (batch, length, vocabulary) of `batch`, which may have
        either direction. `perturb_tokens` is applied to the encoder's and the decoder's inputs."""
        source, target = batch.direction
        state = self.transformer.encode(perturb_tokens(batch.source_ids), self.embeddings, source)
        input_ids = perturb_tokens(shift_right(batch.target_ids))
        outputs, _ = self.transformer.decode(input_ids, state, self.embeddings, target)
        return self.embeddings(outputs)


class Transformer(AttentiveSystem[Settings]):
    settings_class = Settings
    networks: KeyedModuleDict[Direction, TransformerNetwork]

    def __init__(self, settings: Settings, vocabularies: dict[str, Vocabulary], feature_dim: int):
        super().__init__(settings, vocabularies, feature_dim)

        def build_network(direction: Direction) -> TransformerNetwork:
            return TransformerNetwork(direction, len(vocabularies[direction.target]), settings)

        self.networks = KeyedModuleDict(
            {direction: build_network(direction) for direction in self.directions}
        )
        self.token_dropout = TokenDropout(settings.word_dropout)

    @classmethod
    def learn_vocabularies(cls, settings: Settings, corpus: Corpus) -> dict[str, Vocabulary]:
        sentences = (tokens for captions in corpus.train.values() for tokens in captions.tokens)
        return dict.fromkeys(corpus.train, Vocabulary.learn(sentences, merge_count=settings.merges))

    def build_optimization_config(self, network: TransformerNetwork) -> dict[str, Any]:
        settings = self.settings
        max_checkpoint_count = settings.epochs // EPOCHS_PER_AVERAGED_CHECKPOINT + 1
        checkpoint_count = min(settings.averaged, max_checkpoint_count)
        build_optimizer = partial(
            MuonAdamW,
            matrices=list_hidden_matrices(network) if settings.optimizer == "muon" else [],
            betas=ADAM_BETAS,
            weight_decay=WEIGHT_DECAY,
        )
        return {
            "build_optimizer": build_optimizer,
            "lr_schedule": partial(LR_SCHEDULE.compute_lr_factor, epoch_count=settings.epochs),
            "build_averager": partial(CheckpointAverager, epoch_count=checkpoint_count),
        }

    def build_direction_phase(self, direction: Direction, corpus: Corpus) -> TrainingPhase[Any]:
        phase: TrainingPhase[Any] = super().build_direction_phase(direction, corpus)
        pretraining_epoch_count = int(self.settings.bidirectional_fraction * self.settings.epochs)

        def build_batches(epoch: int, rng: np.random.Generator) -> list[TrainingBatch]:
            is_pretraining = epoch < pretraining_epoch_count
            return [
                TrainingBatch(
                    pairs.swap_sides()
                    if is_pretraining and rng.random() < REVERSED_BATCH_PROBABILITY
                    else pairs,
                    is_pretraining,
                )
                for pairs in phase.build_batches(epoch, rng)
            ]

        def compute_batch_loss(batch: TrainingBatch) -> dict[str, Tensor]:
            if self.settings.consistency_weight and not batch.is_pretraining:
                return self.compute_simcut_loss(self.networks[direction], batch.pairs)
            return phase.compute_loss(batch.pairs)

        return replace(
            phase,
            build_batches=build_batches,
            compute_loss=compute_batch_loss,
            start_from_epoch=pretraining_epoch_count,
        )

    def compute_loss(
        self, network: TransformerNetwork, batch: ParallelBatch, image_features: Tensor | None
    ) -> dict[str, Tensor]:
        """Return the cross-entropy under word dropout."""
        return {"loss": loss_per_token(network(batch, self.token_dropout), batch.target_ids)}

    def compute_simcut_loss(
        self, network: TransformerNetwork, batch: ParallelBatch
    ) -> dict[str, Tensor]:
        """Return SimCut's loss and its two terms: the cross-entropy without word dropout, and the
        divergence between the predictions without and with it."""
        perturbed_logits = network(batch, self.token_dropout)
        logits = network(batch, nn.Identity())
        translation_loss = loss_per_token(logits, batch.target_ids)
        consistency_loss = compute_consistency_loss(logits, perturbed_logits, batch.target_ids)
        return {
            "loss": translation_loss + self.settings.consistency_weight * consistency_loss,
            "translation loss": translation_loss,
            "consistency loss": consistency_loss,
        }

    def encode(
        self, source_ids: Tensor, direction: Direction, image_features: Tensor | None
    ) -> TransformerState:
        network = self.networks[direction]
        return network.transformer.encode(source_ids, network.embeddings, direction.source)

    def decode(
        self, token_ids: Tensor, state: TransformerState, direction: Direction
    ) -> tuple[Tensor, TransformerState]:
        network = self.networks[direction]
        outputs, state = network.transformer.decode(
            token_ids, state, network.embeddings, direction.target, need_weights=not self.training
        )
        return network.embeddings(outputs), state
