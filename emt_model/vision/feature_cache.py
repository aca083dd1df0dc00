"""Select the feature store for a backbone, and import the valid rows of release 0.1's stores."""

from collections.abc import Iterable
from dataclasses import astuple
from itertools import batched
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from emt_model.vision.feature_store import (
    DECODE_OVERSAMPLING,
    SHARD_ROW_COUNT,
    FeatureMatrix,
    FeatureStore,
    compute_digest,
)
from emt_model.vision.image_io import requires_rescaling
from emt_model.vision.preprocessing import PREPROCESSING_VERSION, Preprocessing

KEY_DIGEST_LENGTH = 8
"""In hexadecimal digits. It distinguishes only the stores of one backbone and crop size."""
LEGACY_DECODING = 1, 2
"""The `PREPROCESSING_VERSION` and `DECODE_OVERSAMPLING` that match release 0.1's center crops."""
IMPORT_BATCH_ROW_COUNT = 64 * SHARD_ROW_COUNT
"""Bounds the memory of an import. Each batch scans the legacy store once."""


def get_store_name(preprocessing: Preprocessing, dtype: torch.dtype) -> str:
    """Return the cache key, which covers the weights, the preprocessing and the precision."""
    parameters = PREPROCESSING_VERSION, DECODE_OVERSAMPLING, astuple(preprocessing)
    digest = compute_digest(repr(parameters).encode())[:KEY_DIGEST_LENGTH]
    precision = str(dtype).removeprefix("torch.")
    return f"{preprocessing.weights_name}-{preprocessing.crop_size}-{precision}-{digest}"


def find_legacy_stores(
    cache_directories: Iterable[Path], backbone_name: str, preprocessing: Preprocessing
) -> list[FeatureStore]:
    """Return release 0.1's stores for `preprocessing`. Their key was only the name and the size."""
    decoding = PREPROCESSING_VERSION, DECODE_OVERSAMPLING
    if preprocessing.crop_mode != "center" or decoding != LEGACY_DECODING:
        return []
    store_names = [f"{backbone_name}-{preprocessing.crop_size}"]
    if preprocessing.crop_size == preprocessing.pretrained_size:
        store_names.append(backbone_name)
    return [FeatureStore(path / name) for path in cache_directories for name in store_names]


def import_legacy_features(
    store: FeatureStore,
    legacy_store: FeatureStore,
    files: Iterable[tuple[str, bytes]],
    dtype: torch.dtype,
) -> None:
    """Copy the features of `files`, which are (name, content) pairs in `legacy_store`, to `store`.

    Rows that were not computed in `dtype`, or from other pixels than today's, are left out.
    """
    digests = (compute_digest(data) for name, data in files if not requires_rescaling(data, name))
    for batch in batched(digests, IMPORT_BATCH_ROW_COUNT):
        features = legacy_store.get_features(batch)
        is_valid = _is_bfloat16_exact(features) == (dtype == torch.bfloat16)
        store.add_features(np.array(batch)[is_valid].tolist(), features[is_valid])


def _is_bfloat16_exact(features: FeatureMatrix) -> NDArray[np.bool_]:
    """Return whether each row was computed in bfloat16, which has 3 fewer bits than float16."""
    rows = torch.from_numpy(features)
    return (rows.bfloat16().half() == rows).all(dim=1).numpy()
