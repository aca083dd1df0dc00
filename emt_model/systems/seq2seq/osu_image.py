"""OSU1 (Ma et al. 2017): `osu_text`, with the image as the initial encoder and decoder state.

A sentence without an image uses the mean training image features, in training and in inference.
"""

from dataclasses import replace

import torch
from torch import Tensor

from emt_model.data.corpus import Corpus, Direction
from emt_model.nn.luong import LuongState
from emt_model.systems.inputs import AcceptedInputs
from emt_model.systems.seq2seq.osu_text import OsuText, Settings

IMAGE_DROPOUT = 0.1
"""The fraction of images masked in training, so that the model learns to translate without one."""


class OsuImage(OsuText):
    @classmethod
    def declare_inputs(cls, settings: Settings) -> AcceptedInputs:
        return replace(
            super().declare_inputs(settings),
            training_images="required" if settings.pictured_only else "optional",
            source_images="optional",
        )

    def prepare(self, corpus: Corpus) -> None:
        super().prepare(corpus)
        self.calibrate_image_encoders(corpus)

    def encode(
        self, source_ids: Tensor, direction: Direction, image_features: Tensor | None
    ) -> LuongState:
        if self.training and image_features is not None:
            samples = torch.rand(len(image_features), 1, device=image_features.device)
            image_features = image_features.masked_fill(samples < IMAGE_DROPOUT, torch.nan)
        return super().encode(source_ids, direction, image_features)
