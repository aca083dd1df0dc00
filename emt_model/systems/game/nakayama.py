"""Nakayama and Nishida (2017), as Lee et al. use them: the agents' networks without messages.

For each target language, text encoders align the training captions with their images, and a decoder
learns image captioning. The two-way model has encoders only for the source languages. The three-way
model also has one for the target language, so its decoder can train on encoded descriptions too.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import numpy as np
import torch
from pydantic import NonNegativeFloat, model_validator
from torch import Tensor

from emt_model.data.corpus import Corpus, Direction
from emt_model.nn.agent_modules import Listener, Speaker
from emt_model.nn.layers import KeyedModuleDict
from emt_model.nn.losses import batch_mean, loss_per_sentence, sum_losses
from emt_model.systems.game.distractors import GameBatch
from emt_model.systems.game.grounded import AVERAGING_EPOCH_COUNT, GroundedSettings, GroundedSystem
from emt_model.systems.game.listener_loss import ListenerLoss, compute_listener_losses
from emt_model.systems.game.referential_game import Agent
from emt_model.text.vocabulary import Vocabulary
from emt_model.training.averaging import ExponentialAverager
from emt_model.training.batching import zip_cycled_batches
from emt_model.training.phase import TrainingPhase
from emt_model.training.settings import EpochCount

LARGE_ALIGNMENT_WEIGHT = 100.0
"""The default weight of the alignment loss in two cases. The ranking loss is much smaller than the
decoder loss. A decoder trained only on descriptions would otherwise move its text encoder away from
the image embeddings."""


class Settings(GroundedSettings):
    ways: Literal[2, 3] = 3
    decode_from: Literal["images", "descriptions", "both"] = "both"
    listener_loss: ListenerLoss = "ranking"
    alignment: NonNegativeFloat | None = None
    epochs: EpochCount = 20
    patience: EpochCount = 6

    @property
    def alignment_weight(self) -> float:
        """The weight of the alignment loss: `alignment` if it is set, else the default."""
        if self.alignment is not None:
            return self.alignment
        if self.listener_loss == "ranking" or self.decode_from == "descriptions":
            return LARGE_ALIGNMENT_WEIGHT
        return 1.0

    @model_validator(mode="before")
    @classmethod
    def resolve_decode_from(cls, values: dict[str, Any]) -> dict[str, Any]:
        """With `ways=2`, default `decode_from` to "images" and reject any other value."""
        if values.get("ways") != 2:
            return values
        if values.get("decode_from", "images") != "images":
            raise ValueError(
                "model.ways=2 has no encoder of descriptions, so model.decode_from must be "
                f"'images', not {values['decode_from']!r}."
            )
        return values | {"decode_from": "images"}


class Nakayama(GroundedSystem[Settings]):
    settings_class = Settings

    def __init__(self, settings: Settings, vocabularies: dict[str, Vocabulary], feature_dim: int):
        super().__init__(settings, vocabularies, feature_dim)
        self.agents = KeyedModuleDict(
            {language: self._build_agent(language) for language in vocabularies}
        )

    def _build_agent(self, target_language: str) -> Agent:
        listeners = {
            language: Listener(*self.get_rnn_dimensions(language))
            for language in self.vocabularies
            if language != target_language or self.settings.ways == 3
        }
        image_encoder = self.build_image_encoder()
        speaker = Speaker(*self.get_rnn_dimensions(target_language))
        return Agent(image_encoder, speaker, listeners, self.settings.listener_loss)

    def build_training_phases(self, corpus: Corpus) -> Iterator[TrainingPhase[Any]]:
        sequences = {
            language: self.build_token_sequences(captions.tokens, language)
            for language, captions in corpus.train.items()
        }

        def build_batches(epoch: int, rng: np.random.Generator) -> list[list[GameBatch]]:
            """Return the steps of an epoch. Each has one batch per language, for all agents."""
            batches_per_language = [
                self.build_game_batches(
                    Direction(language, language), captions, sequences[language], rng
                )
                for language, captions in corpus.train.items()
            ]
            return zip_cycled_batches(batches_per_language)

        yield TrainingPhase(
            "alignment and decoding",
            list(self.parameters()),
            build_batches,
            partial(self.compute_loss, features=corpus.features),
            partial(self.compute_validation_metrics, corpus),
            self.settings,
            monitor=self.select_monitor(corpus),
            mode="max",
            build_averager=partial(ExponentialAverager, epoch_count=AVERAGING_EPOCH_COUNT),
        )

    def compute_loss(self, batches: list[GameBatch], features: Tensor) -> dict[str, Tensor]:
        """Return the joint loss of one step's `batches`, and its decoder and alignment terms."""
        alignment_losses, decoder_losses = [], []
        for (language, _), candidate_indices, caption_ids in batches:
            image_features, caption_embeddings = features[candidate_indices], {}
            for target_language in self.agents:
                if language in (agent := self.agents[target_language]).listeners:
                    embedding = agent.encode_message(caption_ids, language)
                    caption_embeddings[target_language] = embedding
                    scores = agent.score_images(embedding, image_features)
                    losses = compute_listener_losses(scores, agent.loss_type)
                    alignment_losses.append(batch_mean(losses))

            agent, hidden_states = self.agents[language], []
            if self.settings.decode_from != "descriptions":
                hidden_states.append(agent.encode_image(image_features[:, 0]))
            if self.settings.decode_from != "images":
                hidden_states.append(caption_embeddings[language])
            target_ids = caption_ids.repeat(len(hidden_states), 1)
            logits = agent.speaker(torch.cat(hidden_states), target_ids)
            decoder_losses.append(len(hidden_states) * loss_per_sentence(logits, target_ids))
        alignment_loss, decoder_loss = sum_losses(alignment_losses), sum_losses(decoder_losses)
        return {
            "loss": decoder_loss + self.settings.alignment_weight * alignment_loss,
            "decoder loss": decoder_loss,
            "alignment loss": alignment_loss,
        }
