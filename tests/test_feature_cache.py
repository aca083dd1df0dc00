import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from image_files import encode_image, generate_noise_image
from PIL import Image

from emt_model.vision import feature_cache
from emt_model.vision.feature_store import FeatureStore, compute_digest
from emt_model.vision.image_io import decode_image
from emt_model.vision.preprocessing import PREPROCESSING_VERSION, Preprocessing
from pipeline.support import feature_extraction, paths

BACKBONE_NAME = "resnet50.tv_in1k"
PREPROCESSING = Preprocessing.from_backbone_name(BACKBONE_NAME, None)
EXTRACTED_VALUE = -1


class ConstantBackbone:
    batch_size, crop_size = 8, 224

    def __init__(self, name, crop_size):
        self.crop_image = PREPROCESSING.crop_image

    def __call__(self, crops):
        return torch.full((len(crops), 16), EXTRACTED_VALUE).half()


@pytest.fixture
def images(tmp_path, monkeypatch):
    """Two 8-bit images and a 16-bit one, as an images table."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(feature_extraction, "Backbone", ConstantBackbone)
    (tmp_path / "photos").mkdir()
    rows = []
    for index, image in enumerate([*map(generate_noise_image, (0, 1)), Image.new("I;16", (9, 9))]):
        (tmp_path / "photos" / f"{index}.png").write_bytes(data := encode_image(image))
        rows.append({"source": "photos", "path": f"{index}.png", "digest": compute_digest(data)})
    return pd.DataFrame(rows)


def test_store_name_covers_precision_and_preprocessing(monkeypatch):
    changes = [{}, {"crop_size": 96}, {"crop_ratio": 1.0}, {"crop_mode": "squash"}, {"std": (1,)}]
    names = {
        feature_cache.get_store_name(replace(PREPROCESSING, **change), dtype)
        for change in changes
        for dtype in (torch.float32, torch.bfloat16)
    }
    monkeypatch.setattr(feature_cache, "PREPROCESSING_VERSION", PREPROCESSING_VERSION + 1)
    names.add(feature_cache.get_store_name(PREPROCESSING, torch.float32))
    assert len(names) == 2 * len(changes) + 1


def test_crop_pixels_change_only_with_preprocessing_version():
    pixels = (np.arange(300 * 400 * 3) ** 2 % 251).astype(np.uint8).reshape(300, 400, 3)
    crop = PREPROCESSING.crop_image(decode_image(encode_image(Image.fromarray(pixels)), "x"))
    digest = hashlib.sha256(crop.numpy().tobytes()).hexdigest()[:16]
    assert (PREPROCESSING_VERSION, digest) == (1, "0b1af94bac84514b")


def test_each_precision_has_its_own_store(images, monkeypatch, capsys):
    for precision, expected_count in (("float32", 3), ("bfloat16", 3), ("float32", 0)):
        monkeypatch.setenv("EMT_PRECISION", precision)
        feature_extraction.extract_features(images, BACKBONE_NAME, None)
        assert f"{expected_count} to extract" in capsys.readouterr().out


@pytest.mark.parametrize(("precision", "valid_row"), [("float32", 0), ("bfloat16", 1)])
def test_only_valid_legacy_features_are_reused(precision, valid_row, images, monkeypatch):
    monkeypatch.setenv("EMT_PRECISION", precision)
    features = torch.rand(3, 16, generator=torch.Generator().manual_seed(0))
    features[1] = features[1].bfloat16()
    features[2] = features[valid_row]  # in the right precision, but from other pixels
    legacy_features, digests = features.half().numpy(), images["digest"].tolist()
    legacy_store = FeatureStore(paths.get_cache_directory("features") / BACKBONE_NAME)
    legacy_store.add_features(digests, legacy_features)
    expected = np.full_like(legacy_features, EXTRACTED_VALUE)
    expected[valid_row] = legacy_features[valid_row]
    store = feature_extraction.extract_features(images, BACKBONE_NAME, None)
    np.testing.assert_array_equal(store.get_features(digests), expected)


def test_legacy_center_crops_are_not_reused_for_another_crop_mode(tmp_path):
    preprocessing = replace(PREPROCESSING, crop_mode="squash")
    assert feature_cache.find_legacy_stores([tmp_path], BACKBONE_NAME, preprocessing) == []


def test_read_only_cache_is_reused(images, capsys):
    feature_extraction.extract_features(images[:2], BACKBONE_NAME, None)
    paths.get_cache_directory("features").chmod(0o555)
    store = feature_extraction.extract_features(images, BACKBONE_NAME, None)
    assert "3 images, 1 to extract" in capsys.readouterr().out
    assert store.list_digests() == set(images["digest"])
