"""Write the features of every image. Only images missing from the feature cache are extracted."""

from functools import partial
from typing import Any

import pandas as pd

from emt_model.errors import handle_user_errors
from emt_model.vision.feature_store import FeatureMatrix, read_features, write_features
from pipeline.support import paths

WRITE_BLOCK_ROW_COUNT = 4096
"""Bounds the memory that writing needs in addition to the feature matrix."""


def write_extracted_features(plan: dict[str, Any], images: pd.DataFrame) -> None:
    """Run in every worker. Rank 0 writes the stage's output."""
    from emt_model.nn import distributed
    from pipeline.support.feature_extraction import extract_features

    store = extract_features(images, plan["backbone"], plan["size"])
    if distributed.get_rank() == 0:
        write_features_table(images, store.get_features(images["digest"].tolist()))


def write_features_table(images: pd.DataFrame, features: FeatureMatrix) -> None:
    """Write the stage's output. `features` has one row for each row of `images`."""
    image_names = images["image"].tolist()
    blocks = (
        slice(start, start + WRITE_BLOCK_ROW_COUNT)
        for start in range(0, len(images), WRITE_BLOCK_ROW_COUNT)
    )
    write_features(paths.FEATURES_FILE, ((image_names[rows], features[rows]) for rows in blocks))


def main() -> None:
    plan, images = paths.read_plan("features"), pd.read_parquet(paths.IMAGES_FILE)
    if plan is None:  # the corpus has precomputed features
        image_names, features = read_features(paths.PRECOMPUTED_FEATURES_FILE)
        rows = pd.Index(image_names).get_indexer(pd.Index(images["path"]))
        write_features_table(images, features[rows])
    elif plan["backbone"] is None or images.empty:  # no system uses images, or there are none
        write_features(paths.FEATURES_FILE, [])
    else:
        from pipeline.support.launcher import launch_workers  # imports torch

        launch_workers("pipeline.features", partial(write_extracted_features, plan, images))


if __name__ == "__main__":
    with handle_user_errors():
        main()
