"""Generated images for the tests."""

import io

import numpy as np
from PIL import Image


def encode_image(image, image_format="PNG", **options):
    data = io.BytesIO()
    image.save(data, image_format, **options)
    return data.getvalue()


def generate_noise_image(seed):
    pixels = np.random.default_rng(seed).integers(256, size=(6, 8, 3), dtype=np.uint8)
    return Image.fromarray(pixels).resize((120, 90), Image.Resampling.BICUBIC)
