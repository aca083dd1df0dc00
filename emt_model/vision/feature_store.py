"""Image features in Parquet, and a content-addressed store that extracts them once per image."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched, chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from emt_model.files import write_atomically
from emt_model.vision.image_io import decode_image

if TYPE_CHECKING:
    from torch import Tensor

    from emt_model.vision.backbone import Backbone

type FeatureMatrix = NDArray[np.float16]

SHARD_ROW_COUNT = 256
"""An interrupted extraction loses at most this many images."""
READ_BATCH_ROW_COUNT = 1024
"""Bounds the memory that reading needs in addition to the result."""
DECODE_BATCH_SIZE, DECODE_BATCH_BYTES = 32, 256_000_000
"""Bound the encoded files in memory while threads decode them."""
MAX_DECODE_THREAD_COUNT = 8
"""Bounds the decoded images in memory."""
DECODE_OVERSAMPLING = 2
"""Decode JPEGs at this multiple of the crop size or more, so that the final resize antialiases."""
DIGEST_LENGTH = 32
"""In hexadecimal digits. The keys of existing stores have this length."""


def write_features(path: Path, blocks: Iterable[tuple[Sequence[str], FeatureMatrix]]) -> None:
    """Write a table with columns `image` and `features`, one (names, matrix) block at a time."""
    tables = (
        pa.table({"image": pa.array(names, pa.string()), "features": _convert_to_arrow(matrix)})
        for names, matrix in blocks
    )
    empty_table = pa.table({"image": [""], "features": _convert_to_arrow(np.zeros((1, 1)))})[:0]
    first_table = next(tables, empty_table)
    with (
        write_atomically(path) as temporary_path,
        pq.ParquetWriter(temporary_path, first_table.schema, use_dictionary=False) as writer,
    ):
        writer.write_table(first_table)
        for table in tables:
            writer.write_table(table)


def read_features(path: Path) -> tuple[list[str], FeatureMatrix]:
    """Return the image names in `path` and their features, of shape (images, feature_dim)."""
    with pq.ParquetFile(path) as file:
        feature_dim = file.schema_arrow.field("features").type.list_size
        names: list[str] = []
        matrix = np.empty((file.metadata.num_rows, feature_dim), np.float16)
        for block in file.iter_batches(READ_BATCH_ROW_COUNT):
            rows = slice(len(names), len(names) + len(block))
            matrix[rows] = block["features"].flatten().to_numpy().reshape(-1, feature_dim)
            names += block["image"].to_pylist()
    return names, matrix


def _convert_to_arrow(matrix: NDArray[Any]) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(matrix.astype(np.float16).ravel(), matrix.shape[1])


def compute_digest(data: bytes) -> str:
    """Return the content hash that identifies an image independently of its file name."""
    return hashlib.sha256(data).hexdigest()[:DIGEST_LENGTH]


class FeatureStore:
    """The features of one backbone, keyed by image digest, in atomically written shards.

    New shards go to `directory`. Those in `read_only_directories` are part of the store too.
    """

    def __init__(self, directory: Path, *read_only_directories: Path) -> None:
        self.directory = directory
        self._directories = directory, *read_only_directories

    def list_digests(self) -> set[str]:
        """Return the digests of all stored images."""
        return {digest for shard in self._list_shards() for digest in _read_digests(shard)}

    def add_images(self, files: Iterable[tuple[str, bytes]], backbone: "Backbone") -> None:
        """Extract and store the features of `files`, which are (name, content) pairs."""

        def preprocess_file(file: tuple[str, bytes]) -> "tuple[str, Tensor]":
            name, data = file
            image = decode_image(data, name, DECODE_OVERSAMPLING * backbone.crop_size)
            return compute_digest(data), backbone.crop_image(image)

        with ThreadPoolExecutor(min(MAX_DECODE_THREAD_COUNT, os.cpu_count() or 1)) as pool:
            preprocessed_files = chain.from_iterable(
                list(pool.map(preprocess_file, batch)) for batch in _batch_files(files)
            )
            for shard in batched(preprocessed_files, SHARD_ROW_COUNT):
                digests, crops = zip(*shard, strict=True)
                blocks = [backbone(batch).numpy() for batch in batched(crops, backbone.batch_size)]
                self.add_features(digests, np.concatenate(blocks))

    def add_features(self, digests: Sequence[str], features: FeatureMatrix) -> None:
        """Store `features`, which has one row for each of `digests`."""
        for start in range(0, len(digests), SHARD_ROW_COUNT):
            rows = slice(start, start + SHARD_ROW_COUNT)
            path = self.directory / f"{compute_digest(''.join(digests[rows]).encode())}.parquet"
            write_features(path, [(digests[rows], features[rows])])

    def get_features(self, digests: Sequence[str]) -> FeatureMatrix:
        """Return one row for each of `digests`, all of which must be stored."""
        row_by_digest = {digest: row for row, digest in enumerate(dict.fromkeys(digests))}
        features = np.zeros((0, 1), np.float16)
        for shard in self._list_shards():
            row_pairs = [
                (shard_row, row_by_digest[digest])
                for shard_row, digest in enumerate(_read_digests(shard))
                if digest in row_by_digest
            ]
            if row_pairs:
                _, shard_features = read_features(shard)
                if not len(features):
                    features = np.empty((len(row_by_digest), shard_features.shape[1]), np.float16)
                shard_rows, output_rows = map(list, zip(*row_pairs, strict=True))
                features[output_rows] = shard_features[shard_rows]
        return features[[row_by_digest[digest] for digest in digests]]

    def _list_shards(self) -> list[Path]:
        return sorted(shard for path in self._directories for shard in path.glob("*.parquet"))


def _batch_files(files: Iterable[tuple[str, bytes]]) -> Iterator[list[tuple[str, bytes]]]:
    """Yield batches that end at `DECODE_BATCH_SIZE` files or `DECODE_BATCH_BYTES` bytes."""
    batch, byte_count = [], 0
    for file in files:
        batch.append(file)
        byte_count += len(file[1])
        if len(batch) == DECODE_BATCH_SIZE or byte_count >= DECODE_BATCH_BYTES:
            yield batch
            batch, byte_count = [], 0
    yield batch


def _read_digests(shard: Path) -> list[str]:
    return list(pq.read_table(shard, columns=["image"])["image"].to_pylist())
