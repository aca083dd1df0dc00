"""The pretrained network that extracts a feature vector from an image."""

from collections.abc import Sequence
from typing import Any

import timm
import torch
from PIL import Image
from torch import Tensor

from emt_model.errors import UserError
from emt_model.nn.device import get_autocast_dtype, retain_freed_memory, select_device
from emt_model.vision.backbone_names import normalize_backbone_name
from emt_model.vision.preprocessing import Preprocessing
from emt_model.vision.resnet import fuse_conv_batch_norm

CPU_BATCH_SIZE = 8
"""Small, because every batch is padded to full size, even for a single image."""
ACCELERATOR_BATCH_SIZE = 256
"""Large, to amortize kernel launches and transfers."""


class Backbone:
    """The timm model `name` without its classifier.

    `crop_size` is the side of the input in pixels, and defaults to that of the pretrained model.
    """

    def __init__(self, name: str, crop_size: int | None = None) -> None:
        name = normalize_backbone_name(name)
        self._preprocessing = Preprocessing.from_backbone_name(name, crop_size)
        self.crop_size = self._preprocessing.crop_size
        network = _load_network(name, self.crop_size)

        self.device = select_device()
        self.batch_size = CPU_BATCH_SIZE if self.device.type == "cpu" else ACCELERATOR_BATCH_SIZE
        self._dtype = get_autocast_dtype(self.device)
        self._mean, self._std = (
            255 * torch.tensor(values, device=self.device)
            for values in (self._preprocessing.mean, self._preprocessing.std)
        )
        if isinstance(network, timm.models.ResNet):
            use_winograd = self.device.type == "cpu" and self._dtype == torch.float32
            fuse_conv_batch_norm(network, use_winograd)
        self._network = network.to(self.device, self._dtype, memory_format=torch.channels_last)
        retain_freed_memory()

    def crop_image(self, image: Image.Image) -> Tensor:
        """Return the network's view of `image` as uint8 of shape (crop_size, crop_size, 3)."""
        return self._preprocessing.crop_image(image)

    @torch.no_grad()
    def __call__(self, crops: Sequence[Tensor]) -> Tensor:
        """Return float16 features (len(crops), feature_dim) for at most `batch_size` crops."""
        # Pad to a fixed batch size, so that an image's features do not depend on the batch.
        padded_crops = [*crops, *[crops[0]] * (self.batch_size - len(crops))]
        pixels = (torch.stack(padded_crops).to(self.device) - self._mean) / self._std
        features: Tensor = self._network(pixels.permute(0, 3, 1, 2).to(self._dtype))
        return features[: len(crops)].half().cpu()


def _load_network(name: str, crop_size: int) -> Any:
    """Return the pretrained network `name`, adapted to square inputs of `crop_size` pixels."""
    network = _create_network(name)
    config, input_size = network.pretrained_cfg, (crop_size, crop_size)
    if tuple(config["input_size"][1:]) == input_size:
        return network
    try:
        if config["fixed_input_size"] and hasattr(network, "set_input_size"):
            network.set_input_size(img_size=input_size)
        elif config["fixed_input_size"]:
            network = _create_network(name, img_size=crop_size)
        with torch.no_grad():
            network(torch.zeros(1, 3, *input_size))
    except (AssertionError, RuntimeError, TypeError) as error:
        raise UserError(
            f"{name} does not accept a features.size of {crop_size}. "
            f"Its own size is {config['input_size'][1]}."
        ) from error
    return network


def _create_network(name: str, **options: Any) -> Any:
    try:
        return timm.create_model(name, pretrained=True, num_classes=0, **options).eval()
    except (OSError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0]
        hint = " It may not accept features.size." if options else ""
        raise UserError(f"The weights of {name} could not be loaded: {cause}{hint}") from error
