"""Pretraining of each agent's image encoder and speaker as an image captioning model."""

from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor

from emt_model.data.corpus import Corpus
from emt_model.nn.losses import loss_per_sentence, sum_losses
from emt_model.systems.game.distractors import GameBatch
from emt_model.systems.game.grounded import GroundedSystem
from emt_model.systems.validation import VALIDATION_SAMPLE_SIZE
from emt_model.training.phase import Metrics, TrainingPhase

MAX_CAPTIONING_PATIENCE = 2
"""Pretraining only initializes the game, so it stops soon after its validation loss plateaus."""
CAPTIONING_VALIDATION_SIZE = VALIDATION_SAMPLE_SIZE // 2
"""Captions per direction. They form one batch, so this bounds the size of the logits."""


def build_captioning_phase(
    system: GroundedSystem[Any],
    corpus: Corpus,
    build_batches: Callable[[int, np.random.Generator], list[list[GameBatch]]],
) -> TrainingPhase[list[GameBatch]]:
    """Return the pretraining phase. It uses the game's `build_batches` and ignores distractors."""

    def compute_batch_loss(batch: GameBatch) -> Tensor:
        agent = system.agents[batch.direction.source]
        hidden_state = agent.encode_image(corpus.features[batch.candidate_indices[:, 0]])
        return loss_per_sentence(agent.speaker(hidden_state, batch.caption_ids), batch.caption_ids)

    def compute_loss(batches: list[GameBatch]) -> dict[str, Tensor]:
        return {"loss": sum_losses([compute_batch_loss(batch) for batch in batches])}

    def compute_validation_metrics() -> Metrics:
        total_loss = 0.0
        for direction in system.directions:
            language = direction.source
            captions = corpus.val[language].select_with_images() or corpus.train[language]
            captions = captions.sample_rows(CAPTIONING_VALIDATION_SIZE)
            sequences = system.build_token_sequences(captions.tokens, language)
            caption_ids = sequences.pad_batch(np.arange(len(captions)), append_eos=True)
            batch = GameBatch(direction, captions.feature_indices[:, None], caption_ids)
            total_loss += float(compute_batch_loss(batch))
        return {"validation loss": total_loss}

    agents = [system.agents[language] for language in system.agents]
    modules = [agent.image_encoder for agent in agents] + [agent.speaker for agent in agents]
    patience = min(system.settings.patience, MAX_CAPTIONING_PATIENCE)
    return TrainingPhase(
        "captioning",
        [parameter for module in modules for parameter in module.parameters()],
        build_batches,
        compute_loss,
        compute_validation_metrics,
        system.settings.model_copy(update={"patience": patience}),
        monitor="validation loss",
        mode="min",
    )
