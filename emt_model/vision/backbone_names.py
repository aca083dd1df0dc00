"""Validate a backbone's name and crop size without loading its weights."""

import re
from difflib import get_close_matches

from emt_model.errors import UserError

DEFAULT_BACKBONE = "resnet50.tv_in1k"
HUB_PREFIX_PATTERN = re.compile(r"^(hf[-_]hub:)?timm/")
"""The Hugging Face Hub lists timm's models under this prefix."""
DINOV2_CROP_SIZE = 224
"""DINOv2's pretraining size. timm's default of 518 has over five times as many patches."""
MIN_CROP_SIZE, MAX_CROP_SIZE = 32, 1024
"""The total stride of a ResNet, and the largest input size among timm's weights."""


def resolve_backbone(name: str, crop_size: int | None) -> tuple[str, int | None]:
    """Return timm's name for the backbone, and the crop size to use. None is the pretrained size.

    Raise `UserError` if timm has no such weights or `crop_size` is out of range.
    """
    name = normalize_backbone_name(name)
    if crop_size is None:
        return name, DINOV2_CROP_SIZE if "_dinov2" in name else None
    if not MIN_CROP_SIZE <= crop_size <= MAX_CROP_SIZE:
        raise UserError(
            f"features.size is {crop_size}; it must be from {MIN_CROP_SIZE} to {MAX_CROP_SIZE}."
        )
    return name, crop_size


def normalize_backbone_name(name: str) -> str:
    """Return `name` without a Hub prefix. Raise `UserError` if timm has no weights for it."""
    timm_name = HUB_PREFIX_PATTERN.sub("", name)
    if timm_name == DEFAULT_BACKBONE:  # avoids importing timm, which takes seconds
        return timm_name
    import timm

    if timm.is_model_pretrained(timm_name):
        return timm_name
    close_matches = get_close_matches(timm_name, timm.list_pretrained(), n=1)
    suggestion = (
        f"Did you mean {close_matches[0]}?" if close_matches else f"Try {DEFAULT_BACKBONE}."
    )
    raise UserError(f"timm has no pretrained backbone {name!r}. {suggestion}")
