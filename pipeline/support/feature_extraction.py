"""Fill the feature cache with the images that it lacks, in one or several workers."""

import pandas as pd
from tqdm import tqdm

from emt_model.nn import distributed
from emt_model.nn.device import get_autocast_dtype, select_device
from emt_model.vision.backbone import Backbone
from emt_model.vision.backbone_names import resolve_backbone
from emt_model.vision.feature_cache import (
    find_legacy_stores,
    get_store_name,
    import_legacy_features,
)
from emt_model.vision.feature_store import FeatureStore
from emt_model.vision.preprocessing import Preprocessing
from pipeline.support import paths
from pipeline.support.image_lookup import read_image_files
from pipeline.support.launcher import lock_directory

PROGRESS_INTERVAL_SECONDS = 2
"""Keeps a redirected log short."""


def extract_features(
    images: pd.DataFrame, backbone_name: str, crop_size: int | None
) -> FeatureStore:
    """Extract this worker's shard of the uncached `images`, and return the completed store."""
    backbone_name, crop_size = resolve_backbone(backbone_name, crop_size)
    preprocessing = Preprocessing.from_backbone_name(backbone_name, crop_size)
    dtype = get_autocast_dtype(select_device())
    cache_directories = paths.list_cache_directories("features")
    store_name = get_store_name(preprocessing, dtype)
    store = FeatureStore(*(directory / store_name for directory in cache_directories))
    rank, world_size = distributed.get_rank(), distributed.get_world_size()
    with lock_directory(store.directory):
        if rank == 0:
            for legacy_store in find_legacy_stores(cache_directories, backbone_name, preprocessing):
                candidates = _select_uncached_images(images, store)
                candidates = candidates[candidates["digest"].isin(legacy_store.list_digests())]
                import_legacy_features(store, legacy_store, read_image_files(candidates), dtype)
        distributed.wait_for_workers()
        uncached_images = _select_uncached_images(images, store)
        distributed.wait_for_workers()  # no worker adds to the store before all have listed it
        if rank == 0:
            print(f"{len(images):,} images, {len(uncached_images):,} to extract")
        if len(shard := uncached_images.iloc[rank::world_size]):
            backbone = Backbone(backbone_name, crop_size)
            files = tqdm(
                read_image_files(shard),
                desc="features",
                total=len(shard),
                mininterval=PROGRESS_INTERVAL_SECONDS,
                disable=rank != 0,
            )
            store.add_images(files, backbone)
        distributed.wait_for_workers()
    return store


def _select_uncached_images(images: pd.DataFrame, store: FeatureStore) -> pd.DataFrame:
    """Return one row of `images` for each digest that `store` lacks."""
    return images[~images["digest"].isin(store.list_digests())].drop_duplicates("digest")
