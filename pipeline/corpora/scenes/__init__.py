"""A generated corpus: drawn shapes, captioned by small grammars. Every scene is unique."""

import io
import zipfile
from itertools import product

import numpy as np

from emt_model.files import write_atomically
from pipeline.corpora.base import Caption, Download, Raw, Request
from pipeline.corpora.scenes.drawing import (
    COLORS,
    OUTLINES,
    POSITION_OFFSETS,
    RADII,
    SHAPE_COUNTS,
    Scene,
    draw_scene,
)
from pipeline.corpora.scenes.grammars import GRAMMARS
from pipeline.support import paths

SPLIT_SIZES = {"train": 2400, "val": 200, "test": 200}
"""Scenes per split, sampled without replacement from all 3,360 attribute combinations."""


def downloads(request: Request) -> list[Download]:
    """Validate `request`. A generated corpus needs no download."""
    request.among(GRAMMARS)
    return []


def read(request: Request) -> Raw:
    """Draw the scenes into a zip archive, and return their captions in each language."""
    rng = np.random.default_rng(0)
    scenes = [
        Scene(*attributes)
        for attributes in product(SHAPE_COUNTS, RADII, COLORS, OUTLINES, POSITION_OFFSETS)
    ]
    splits = [split for split, size in SPLIT_SIZES.items() for _ in range(size)]
    captions, archive_path = [], paths.GENERATED_DIRECTORY / "scenes.zip"
    with (
        write_atomically(archive_path) as temporary_path,
        zipfile.ZipFile(temporary_path, "w") as archive,
    ):
        for index, split in zip(rng.permutation(len(scenes)), splits, strict=False):
            image_name, png_buffer = f"{index:04}.png", io.BytesIO()
            draw_scene(scenes[index], rng).save(png_buffer, "PNG", compress_level=1)
            archive.writestr(zipfile.ZipInfo(image_name), png_buffer.getvalue())
            captions += [
                Caption(image_name, language, GRAMMARS[language](scenes[index]), split, image_name)
                for language in request.among(GRAMMARS)
            ]
    return Raw(captions, archive_path)
