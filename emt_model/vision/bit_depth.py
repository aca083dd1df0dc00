"""Scale an image with more than 8 bits per sample to 8 bits. Pillow would clip it instead."""

import re

import numpy as np
from PIL import ExifTags, Image, ImageFile

FULL_SCALES = 1, 2**8, 2**10, 2**12, 2**14, 2**16
"""The usual white levels: of floats, and of sensors whose samples lie in a wider container."""
MIN_SCALE_FRACTION = 0.25
"""Samples that reach less of their white level follow no convention, and are stretched."""
OUTLIER_PERCENT = 0.1
"""The share of the darkest and of the brightest samples that do not determine the range."""
MAX_SAMPLE_COUNT = 1 << 20
"""Bounds the time and memory of estimating the range."""
TIFF_UNSIGNED_FORMAT = (1,)
WIDE_RAW_MODE_PATTERN = re.compile(r";16[BLN]")


def has_high_bit_depth(image: ImageFile.ImageFile) -> bool:
    """Return whether the file has over 8 bits per sample. `image` must not be loaded yet."""
    return image.mode.startswith(("I", "F")) or any(
        WIDE_RAW_MODE_PATTERN.search(str(tile.args)) for tile in image.tile
    )


def scale_to_8_bits(image: Image.Image) -> Image.Image:
    """Return the loaded `image`, for which `has_high_bit_depth` held, with 8-bit samples."""
    if not image.mode.startswith(("I", "F")):
        return _scale_color_image(image)
    samples = np.asarray(image)
    if image.mode == "I" and image.format == "TIFF":  # Pillow reads uint32 as int32
        sample_format = image.getexif().get(ExifTags.Base.SampleFormat, TIFF_UNSIGNED_FORMAT)
        if np.array_equal(np.ravel(sample_format), TIFF_UNSIGNED_FORMAT):
            samples = samples.view(np.uint32)
    subsample = samples.ravel()[:: 1 + samples.size // MAX_SAMPLE_COUNT].astype(np.float64)
    finite_samples = subsample[np.isfinite(subsample)]
    if not finite_samples.size:
        return Image.new("L", image.size)
    low, high = np.percentile(finite_samples, [OUTLIER_PERCENT, 100 - OUTLIER_PERCENT])
    black_level, white_level = _select_levels(float(low), float(high))
    scaled = samples.astype(np.float32)
    scaled -= black_level
    scaled *= 256 / (white_level - black_level)
    np.fmin(np.fmax(scaled, 0, out=scaled), 255, out=scaled)  # fmax also maps NaN to 0
    return Image.fromarray(scaled.astype(np.uint8))


def _select_levels(low: float, high: float) -> tuple[float, float]:
    """Return the black and white levels for samples that range from `low` to `high`."""
    full_scale = next((scale for scale in FULL_SCALES if high <= scale), None)
    if full_scale and (low == high or (low >= 0 and high >= MIN_SCALE_FRACTION * full_scale)):
        return 0, full_scale
    return (low, high) if low < high else (0, high)


def _scale_color_image(image: Image.Image) -> Image.Image:
    """Brighten a 16-bit color image whose samples use at most 14 bits.

    Pillow has kept only the high byte of each sample.
    """
    if image.mode not in ("RGB", "RGBA"):
        return image
    peak = int(np.max(image.getextrema()[:3]))
    full_scale = next(scale for scale in FULL_SCALES if peak << 8 < scale)
    gain = FULL_SCALES[-1] // full_scale
    color_table = [min(255, value * gain) for value in range(256)]
    return image.point(color_table * 3 + list(range(256)) * (image.mode == "RGBA"))
