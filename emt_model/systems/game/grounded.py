"""The base class of `agents` and `nakayama`, which translate through an image embedding space.

A listener maps the source sentence to the embedding of the image that it describes. A speaker then
generates a caption in the target language from that embedding.
"""

from dataclasses import replace
from typing import cast

import numpy as np
from pydantic import PositiveFloat
from torch import Tensor

from emt_model.data.corpus import Captions, Corpus, Direction
from emt_model.nn.agent_modules import ImageEncoder, Speaker, SpeakerState
from emt_model.nn.layers import KeyedModuleDict
from emt_model.systems.game.distractors import GameBatch, sample_candidates
from emt_model.systems.game.listener_loss import ListenerLoss
from emt_model.systems.game.referential_game import Agent
from emt_model.systems.inputs import AcceptedInputs
from emt_model.systems.recurrent import RecurrentSettings, RecurrentSystem
from emt_model.training.batching import TokenSequences, build_bucketed_batches
from emt_model.training.settings import CandidateCount, EpochCount, StepCount

AVERAGING_EPOCH_COUNT = 0.5
"""The window of the weights' moving average: long enough to smooth the noise of single steps, and
short enough that each validation reflects the latest epoch."""


class GroundedSettings(RecurrentSettings):
    candidates: CandidateCount = 2
    listener_loss: ListenerLoss = "equation1"
    epoch_steps: StepCount = 200
    patience: EpochCount = 8
    lr: PositiveFloat = 3e-3


class GroundedSystem[SettingsT: GroundedSettings](RecurrentSystem[SettingsT]):
    """A system with one agent for each language. The target language's agent translates."""

    agents: KeyedModuleDict[str, Agent]

    @classmethod
    def declare_inputs(cls, settings: SettingsT) -> AcceptedInputs:
        return replace(super().declare_inputs(settings), training_images="required")

    def build_image_encoder(self) -> ImageEncoder:
        return ImageEncoder(self.feature_dim, self.settings.hidden, self.settings.dropout)

    def prepare(self, corpus: Corpus) -> None:
        super().prepare(corpus)
        self.calibrate_image_encoders(corpus)

    def build_game_batches(
        self,
        direction: Direction,
        captions: Captions,
        sequences: TokenSequences,
        rng: np.random.Generator,
    ) -> list[GameBatch]:
        """Return one epoch of batches of the source's `captions`, whose ids are `sequences`."""
        candidates = sample_candidates(captions.feature_indices, self.settings.candidates, rng)
        index_batches = build_bucketed_batches(self.settings.batch_size, rng, sequences.lengths)
        return [
            GameBatch(direction, candidates[indices], sequences.pad_batch(indices, append_eos=True))
            for indices in index_batches[: self.settings.epoch_steps]
        ]

    def encode(
        self, source_ids: Tensor, direction: Direction, image_features: Tensor | None
    ) -> SpeakerState:
        agent = self.agents[direction.target]
        return SpeakerState(agent.encode_message(source_ids, direction.source))

    def step(
        self, token_ids: Tensor, state: SpeakerState, target_language: str
    ) -> tuple[Tensor, SpeakerState]:
        return cast(Speaker, self.agents[target_language].speaker).step(token_ids, state)
