"""The resizing, cropping and normalization that a backbone's weights expect."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import timm
import torch
from PIL import Image
from timm.data.transforms_factory import create_transform
from torch import Tensor

PREPROCESSING_VERSION = 1
"""Part of the feature cache key. Increment it when a code change alters the pixels of a crop."""


@dataclass(frozen=True)
class Preprocessing:
    """The preprocessing parameters of one set of timm weights, at one crop size."""

    weights_name: str
    """The architecture and the tag of the weights."""
    crop_size: int
    pretrained_size: int
    crop_ratio: float
    crop_mode: str
    """center, squash or border."""
    interpolation: str
    mean: tuple[float, ...]
    std: tuple[float, ...]

    @classmethod
    def from_backbone_name(cls, name: str, crop_size: int | None) -> Self:
        """Return the parameters of the timm model `name`. `crop_size` defaults to the model's."""
        config: Any = timm.get_pretrained_cfg(name)
        return cls(
            weights_name=f"{name.partition('.')[0]}.{config.tag or ''}".rstrip("."),
            crop_size=crop_size or config.input_size[1],
            pretrained_size=config.input_size[1],
            crop_ratio=config.crop_pct,
            crop_mode=config.crop_mode,
            interpolation=config.interpolation,
            mean=tuple(config.mean),
            std=tuple(config.std),
        )

    def crop_image(self, image: Image.Image) -> Tensor:
        """Return the network's view of `image` as uint8 of shape (crop_size, crop_size, 3)."""
        if self.crop_mode != "center":
            return self._timm_transform(image).permute(1, 2, 0)
        # timm's resize and center crop in one step, which resamples only the pixels that are kept.
        side = min(image.size) * self.crop_ratio
        left, top = (image.width - side) / 2, (image.height - side) / 2
        resampling = Image.Resampling[self.interpolation.upper()]
        box = left, top, left + side, top + side
        return torch.from_numpy(np.array(image.resize((self.crop_size,) * 2, resampling, box)))

    @cached_property
    def _timm_transform(self) -> Callable[[Image.Image], Tensor]:
        return create_transform(
            self.crop_size,
            interpolation=self.interpolation,
            mean=self.mean,
            crop_pct=self.crop_ratio,
            crop_mode=self.crop_mode,
            normalize=False,
        )
