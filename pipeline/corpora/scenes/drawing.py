"""The attributes of a scene, and its rendering.

A point is a complex number x + yj, with y pointing down. Lengths are fractions of the image's side.
"""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

IMAGE_SIZE = 128
"""The side of an image, in pixels."""
SUPERSAMPLING_FACTOR = 2
"""Polygons are drawn at this multiple of `IMAGE_SIZE` and downscaled, for antialiasing."""
SHAPE_SPACING = 0.23
"""The distance between neighboring centers, at which four large shapes fit in the image."""
MAX_JITTER = 0.008
"""The random offset of a shape along each axis: about one pixel."""
CURVE_VERTEX_COUNT = 40
"""Enough vertices for a polygon to look smooth at `IMAGE_SIZE`."""

SHAPE_COUNTS = 1, 2, 3, 4
COLORS = {
    "red": "#e02020",
    "blue": "#2050e0",
    "green": "#20a030",
    "yellow": "#f0d010",
    "black": "#101010",
    "brown": "#804818",
    "grey": "#989898",
    "purple": "#9830c0",
}
RADII = {"small": 0.052, "": 0.078, "large": 0.11}
"""By size. The medium size has an empty name because captions omit it."""
POSITION_OFFSETS = {"": 0, "top": -0.28j, "bottom": 0.28j, "left": -0.28, "right": 0.28}
"""From the image's center, which has an empty name because captions omit it."""


def _build_radial_polygon(vertex_count: int, *radii: float) -> np.ndarray:
    """Return evenly spaced vertices, clockwise from the top, that cycle through `radii`."""
    unit_vertices = -1j * np.exp(2j * np.pi * np.arange(vertex_count) / vertex_count)
    return unit_vertices * np.resize(radii, vertex_count)


_ANGLES = np.linspace(0, 2 * np.pi, CURVE_VERTEX_COUNT)
OUTLINES = {
    "circle": _build_radial_polygon(CURVE_VERTEX_COUNT, 1),
    "square": _build_radial_polygon(4, 1.2) * 1j**0.5,
    "triangle": _build_radial_polygon(3, 1.15) + 0.25j,
    "star": _build_radial_polygon(10, 1.1, 0.45),
    "cross": np.outer(1j ** np.arange(4), [-0.3 - 1j, 0.3 - 1j, 0.3 - 0.3j]).ravel(),
    "ring": np.concatenate([np.exp(1j * _ANGLES), 0.6 * np.exp(-1j * _ANGLES)]),
    "heart": (
        np.sin(_ANGLES) ** 3 - 1j * np.cos(np.outer(_ANGLES, [1, 2, 3])) @ [0.85, -0.33, -0.13]
    ),
}
"""The vertices of each shape, around the origin and with a radius of about 1."""


class Scene(NamedTuple):
    """`shape_count` identical shapes. The other fields are keys of this module's dicts."""

    shape_count: int
    size: str
    color: str
    shape: str
    position: str


def draw_scene(scene: Scene, rng: np.random.Generator) -> Image.Image:
    """Return the image of `scene`: a column of shapes at the left or right, otherwise a row."""
    canvas_size = SUPERSAMPLING_FACTOR * IMAGE_SIZE
    image = Image.new("RGB", (canvas_size, canvas_size), "white")
    axis = 1j if scene.position in ("left", "right") else 1
    group_center = 0.5 + 0.5j + POSITION_OFFSETS[scene.position]
    for centered_index in np.arange(scene.shape_count) - (scene.shape_count - 1) / 2:
        jitter = complex(*rng.uniform(-MAX_JITTER, MAX_JITTER, 2))
        center = group_center + SHAPE_SPACING * centered_index * axis + jitter
        vertices = (center + RADII[scene.size] * OUTLINES[scene.shape]) * canvas_size
        points = [(vertex.real, vertex.imag) for vertex in vertices]
        ImageDraw.Draw(image).polygon(points, COLORS[scene.color])
    return image.reduce(SUPERSAMPLING_FACTOR)
