"""Decode an image file's bytes to upright RGB pixels, and encode pixels as JPEG."""

import io
import math
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import pillow_heif
from PIL import ExifTags, Image, ImageFile, PngImagePlugin, UnidentifiedImageError

from emt_model.errors import UserError
from emt_model.vision.bit_depth import has_high_bit_depth, scale_to_8_bits

# Both limits bound the memory of one decode, and are far above an ordinary photograph's size.
MAX_IMAGE_PIXELS = 150_000_000
MAX_IMAGE_BYTES = 200_000_000
LARGE_IMAGE_PIXELS = 16_000_000
"""Larger images are decoded one at a time and downscaled at once, which bounds threads' memory."""
DEFAULT_MIN_SIDE = 512
"""In pixels: over twice the usual crop of 224, so that a reduced JPEG decode loses no detail."""
JPEG_QUALITY = 85
SUFFIXES_BY_FORMAT = {
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif"),
    "PNG": (".png",),
    "WEBP": (".webp",),
    "GIF": (".gif",),
    "BMP": (".bmp",),
    "TIFF": (".tif", ".tiff"),
    "AVIF": (".avif",),
    "HEIF": (".heic", ".heif", ".hif"),
}
IMAGE_SUFFIXES = tuple(suffix for suffixes in SUFFIXES_BY_FORMAT.values() for suffix in suffixes)
TRANSPOSE_BY_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""`ImageOps.exif_transpose` also rewrites the EXIF block, which fails on an ill-typed tag."""

_large_image_executor = ThreadPoolExecutor(max_workers=1)
"""A lock would not suffice: each thread's malloc arena would retain the memory of one image."""

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Image editors write XMP chunks above Pillow's 1 MB limit. Its limit on their total still applies.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY


def decode_image(data: bytes, name: str, min_side: int = DEFAULT_MIN_SIDE) -> Image.Image:
    """Return `data` as RGB pixels without metadata, upright and with transparency on white.

    A large image is downscaled, but not below `min_side` pixels on either side. `name` identifies
    the file in error messages.
    """
    with _open_image(data, name) as image_file:
        if _count_pixels(image_file) > LARGE_IMAGE_PIXELS:
            return _large_image_executor.submit(_load_upright, image_file, min_side).result()
        return _load_upright(image_file, min_side)


def requires_rescaling(data: bytes, name: str) -> bool:
    """Return whether `decode_image` rescales the samples of `data`, or downscales it as large."""
    with _open_image(data, name) as image_file:
        image_file.draft(None, (DEFAULT_MIN_SIDE, DEFAULT_MIN_SIDE))
        return has_high_bit_depth(image_file) or _count_pixels(image_file) > LARGE_IMAGE_PIXELS


def encode_jpeg(image: Image.Image) -> bytes:
    """Return a JPEG file of `image`, a result of `decode_image`."""
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=JPEG_QUALITY)
    return buffer.getvalue()


@contextmanager
def _open_image(data: bytes, name: str) -> Iterator[ImageFile.ImageFile]:
    """Yield `data` with only its header parsed. Convert any decoding error to `UserError`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            image_file = Image.open(io.BytesIO(data), formats=tuple(SUFFIXES_BY_FORMAT))
            if _count_pixels(image_file) > MAX_IMAGE_PIXELS:
                raise Image.DecompressionBombError
            yield image_file
    except Image.DecompressionBombError as error:
        raise UserError(f"{name} has more than {MAX_IMAGE_PIXELS // 10**6} megapixels.") from error
    except UnidentifiedImageError as error:
        formats = ", ".join(SUFFIXES_BY_FORMAT)
        raise UserError(f"{name} is not an image in one of {formats}.") from error
    except MemoryError:
        raise
    except Exception as error:  # each codec has its own exception types
        raise UserError(f"{name} is damaged: {' '.join(str(error).split())}.") from error


def _count_pixels(image: Image.Image) -> int:
    return image.width * image.height


def _load_upright(image_file: ImageFile.ImageFile, min_side: int) -> Image.Image:
    """Return the result of `decode_image`, and release the memory of `image_file`."""
    with closing(image_file):
        image_file.draft(None, (min_side, min_side))
        image = _load_pixels(image_file, min_side)
        transpose_method = _get_transpose_method(image_file)
    image.info = {}
    return image if transpose_method is None else image.transpose(transpose_method)


def _load_pixels(image_file: ImageFile.ImageFile, min_side: int) -> Image.Image:
    """Return the pixels of `image_file` as a new RGB image."""
    is_high_bit_depth = has_high_bit_depth(image_file)
    image_file.load()
    image = scale_to_8_bits(image_file) if is_high_bit_depth else image_file
    if _count_pixels(image) > LARGE_IMAGE_PIXELS:
        mode = "RGBA" if image.has_transparency_data else "RGB"
        image = image if image.mode == mode else image.convert(mode)
        factor = math.ceil(math.sqrt(_count_pixels(image) / LARGE_IMAGE_PIXELS))
        image = image.reduce(max(1, min(factor, min(image.size) // min_side)))
    if image.has_transparency_data:
        background = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(background, image.convert("RGBA"))
    return image.convert("RGB")


def _get_transpose_method(image_file: Image.Image) -> Image.Transpose | None:
    """Return the transposition that makes the loaded `image_file` upright, if it needs one."""
    with suppress(Exception):  # a corrupt EXIF block does not make the pixels unusable
        return TRANSPOSE_BY_ORIENTATION.get(image_file.getexif().get(ExifTags.Base.Orientation, 1))
    return None
