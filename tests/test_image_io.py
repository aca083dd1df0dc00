import struct
import threading
import zlib

import numpy as np
import pytest
from image_files import encode_image, generate_noise_image
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

from emt_model import UserError
from emt_model.vision import image_io
from emt_model.vision.image_io import decode_image, encode_jpeg

GRADIENT = np.linspace(0, 1, 64 * 64).reshape(64, 64)


@pytest.mark.parametrize(
    ("data", "expected_color"),
    [
        (encode_image(Image.new("L", (9, 9), 100)), (100, 100, 100)),
        (encode_image(Image.new("I;16", (9, 9), 100 * 256)), (100, 100, 100)),
        (encode_image(Image.new("CMYK", (9, 9), (0, 255, 255, 0)), "JPEG"), (255, 0, 0)),
        (encode_image(Image.new("RGBA", (9, 9), (0, 0, 0, 0))), (255, 255, 255)),
        (encode_image(Image.new("P", (9, 9), 0), "GIF", transparency=0), (255, 255, 255)),
    ],
    ids=["grayscale", "16-bit", "cmyk", "transparent", "transparent palette"],
)
def test_every_image_mode_decodes_to_rgb(data, expected_color):
    assert decode_image(data, "x").getpixel((4, 4)) == pytest.approx(expected_color, abs=2)


@pytest.mark.parametrize(
    "data", [b"", b"<html>", encode_image(generate_noise_image(0), "JPEG")[:900]], ids=len
)
def test_decode_error_names_the_file(data):
    with pytest.raises(UserError, match=r"^cat\.jpg is"):
        decode_image(data, "cat.jpg")


def test_image_over_max_pixels_is_rejected():
    with pytest.raises(UserError, match="150 megapixels"):
        decode_image(encode_image(Image.new("1", (13_000, 13_000))), "x")


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_matches_pillow(orientation, image_format, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    path = tmp_path / "image"
    path.write_bytes(encode_image(generate_noise_image(0), image_format, exif=exif))
    with Image.open(path) as image:
        expected = ImageOps.exif_transpose(image)
    assert decode_image(path.read_bytes(), "x").tobytes() == expected.tobytes()


def test_orientation_is_applied_despite_an_ill_typed_tag():
    entries = [(ExifTags.Base.Orientation, 3, 1, b"\6\0"), (ExifTags.Base.XResolution, 2, 3, b"72")]
    directory = b"".join(struct.pack("<HHI4s", *entry) for entry in entries)
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(entries)) + directory + bytes(4)
    data = encode_image(generate_noise_image(0), "JPEG", exif=exif)
    assert decode_image(data, "x").size == (90, 120)


@pytest.mark.parametrize(
    ("dtype", "low", "high", "image_format"),
    [
        (np.float32, 0, 1, "TIFF"),
        (np.float32, 0, 1.05, "TIFF"),
        (np.float32, 0, 255, "TIFF"),
        (np.float32, -3, 3, "TIFF"),
        (np.float32, 0, 1e-4, "TIFF"),
        (np.int32, 0, 255, "TIFF"),
        (np.int32, 0, 2**31 - 1, "TIFF"),
        (np.uint16, 0, 1023, "PNG"),
        (np.uint16, 0, 4095, "PNG"),
        (np.uint16, 0, 65535, "PNG"),
    ],
)
def test_high_bit_depth_spans_the_8_bit_range(dtype, low, high, image_format):
    samples = (low + GRADIENT * (high - low)).astype(dtype)
    data = encode_image(Image.fromarray(samples), image_format)
    np.testing.assert_allclose(decode_image(data, "x").getchannel(0), 255 * GRADIENT, atol=2)


def test_nan_and_outlier_samples_do_not_darken_the_image():
    samples = GRADIENT.astype(np.float32)
    samples[0, :3] = np.nan, np.inf, 1e9
    pixels = np.asarray(decode_image(encode_image(Image.fromarray(samples), "TIFF"), "x"))
    np.testing.assert_allclose(pixels[1:, :, 0], 255 * GRADIENT[1:], atol=2)


def test_12_bit_color_in_a_16_bit_png_is_visible():
    rows = (4095 * GRADIENT).repeat(3, axis=1).astype(">u2")
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", 64, 64, 16, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows)),
        b"IEND",
    ]
    data = b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
    np.testing.assert_allclose(decode_image(data, "x").getchannel(1), 255 * GRADIENT, atol=16)


def test_png_with_large_metadata_is_read():
    metadata = PngImagePlugin.PngInfo()
    metadata.add_itxt("XML:com.adobe.xmp", "x" * 3_000_000, zip=True)
    image = generate_noise_image(0)
    assert decode_image(encode_image(image, pnginfo=metadata), "x").tobytes() == image.tobytes()


def test_heic_is_read_and_rotated_once():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    data = encode_image(generate_noise_image(0), "HEIF", exif=exif.tobytes())
    assert decode_image(data, "x").size == (90, 120)


@pytest.mark.parametrize("image_format", ["AVIF", "HEIF", "WEBP"])
def test_damaged_payload_names_the_file(image_format):
    data = encode_image(generate_noise_image(0), image_format)
    with pytest.raises(UserError, match=r"^cat is [^\n]*$"):
        decode_image(data[: len(data) * 2 // 3], "cat")


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "1"])
def test_large_image_is_downscaled_in_one_dedicated_thread(mode, monkeypatch):
    monkeypatch.setattr(image_io, "LARGE_IMAGE_PIXELS", 1200)
    load_pixels, threads = image_io._load_pixels, set()

    def record_thread(*arguments):
        threads.add(threading.current_thread())
        return load_pixels(*arguments)

    monkeypatch.setattr(image_io, "_load_pixels", record_thread)
    data = encode_image(generate_noise_image(0).convert(mode))
    assert decode_image(data, "x", min_side=10).size == (40, 30)
    assert decode_image(data, "x", min_side=40).size == (60, 45)
    assert len(threads - {threading.current_thread()}) == len(threads) == 1


def test_reencoded_image_has_no_metadata():
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "private"
    data = encode_image(
        generate_noise_image(0), "JPEG", exif=exif, comment="private", xmp=b"private"
    )
    assert data.count(b"private") == 3
    assert b"private" not in encode_jpeg(decode_image(data, "x"))
