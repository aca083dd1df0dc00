"""NMT with neighboring pairs: `aligned_nmt`, trained on the captions of similar images."""

from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F

from emt_model.data.corpus import Corpus, Direction, group_indices_by_value
from emt_model.systems.inputs import AcceptedInputs
from emt_model.systems.seq2seq import aligned_nmt
from emt_model.training.settings import EpochCount, StepCount

SIMILARITY_CHUNK_SIZE = 1024
"""Source images per matrix product. It bounds the memory of the similarity matrix."""


class Settings(aligned_nmt.Settings):
    epochs: EpochCount = 10
    epoch_steps: StepCount = 400


class NeighborNmt(aligned_nmt.AlignedNmt):
    """Pairs captions by the cosine similarity of their images, so it needs no parallel text."""

    settings_class = Settings

    @classmethod
    def declare_inputs(cls, settings: aligned_nmt.Settings) -> AcceptedInputs:
        return replace(
            super().declare_inputs(settings), captions="disjoint", training_images="required"
        )

    def find_target_candidates(self, corpus: Corpus, direction: Direction) -> list[list[int]]:
        """Return, for each source caption, all captions of the most similar target image."""
        source_captions, target_captions = (corpus.train[language] for language in direction)
        source_images, image_positions = np.unique(
            source_captions.feature_indices, return_inverse=True
        )
        captions_by_image = group_indices_by_value(target_captions.feature_indices)
        target_features = F.normalize(corpus.features[list(captions_by_image)].float())
        source_features = corpus.features[torch.from_numpy(source_images)]
        source_chunks = source_features.split(SIMILARITY_CHUNK_SIZE)
        nearest_positions = torch.cat(
            [(chunk.float() @ target_features.T).argmax(1) for chunk in source_chunks]
        ).numpy(force=True)
        caption_groups = list(captions_by_image.values())
        return [caption_groups[position] for position in nearest_positions[image_positions]]
