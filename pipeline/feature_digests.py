"""Write, for each system, a digest of what it reads of the images.

A system's stages depend on its digest instead of features.parquet. A system that uses no images
is therefore not retrained when the features change, or when they are first extracted.
"""

import pyarrow.parquet as pq

from emt_model.errors import handle_user_errors
from emt_model.files import compute_sha256, write_atomically
from pipeline.support import paths
from pipeline.support.digests import compute_json_digest


def main() -> None:
    features_digest = compute_sha256(paths.FEATURES_FILE)
    image_names = pq.ParquetFile(paths.IMAGES_FILE).read(["image"])["image"].to_pylist()
    names_digest = compute_json_digest(image_names)
    with write_atomically(paths.FEATURE_DIGESTS_DIRECTORY) as output_directory:
        output_directory.mkdir()
        for system_name, uses_images in paths.read_plan("feature_digests").items():
            digest = features_digest if uses_images else names_digest
            (output_directory / system_name).write_text(digest)


if __name__ == "__main__":
    with handle_user_errors():
        main()
