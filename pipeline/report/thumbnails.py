"""Thumbnails of the images that the report shows."""

import pandas as pd
from PIL import ImageOps

from emt_model.vision.image_io import decode_image, encode_jpeg
from pipeline.report.data_url import encode_data_url
from pipeline.support.image_lookup import read_image_files
from pipeline.support.paths import IMAGES_FILE

THUMBNAIL_SIZE = 160
"""In pixels: nearly twice the displayed size, for high-density screens."""


def build_thumbnails(image_names: set[str]) -> dict[str, str]:
    """Return a JPEG data URL for each of `image_names`, except those that have only features."""
    images = pd.read_parquet(IMAGES_FILE)
    images = images[images["image"].isin(image_names) & (images["source"] != "")]
    url_by_path = {}
    for path, content in read_image_files(images):
        image = decode_image(content, path, THUMBNAIL_SIZE)
        thumbnail = ImageOps.fit(image, (THUMBNAIL_SIZE, THUMBNAIL_SIZE))
        url_by_path[path] = encode_data_url(encode_jpeg(thumbnail), "image/jpeg")
    return dict(zip(images["image"], images["path"].map(url_by_path), strict=True))
