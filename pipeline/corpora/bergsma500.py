"""Bergsma500 (Bergsma and Van Durme 2011): up to 20 web images of 500 words in six languages.

Line n of each language's word list is concept n. The images are in directories `<lang>/<word>/`.
With `data.pictures=authors`, the features that Lee et al. published replace them.
"""

import pickle
from collections import defaultdict
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

import numpy as np

from emt_model.data.text_files import read_lines
from emt_model.errors import UserError
from emt_model.vision.archives import iterate_members
from emt_model.vision.feature_store import FeatureMatrix
from emt_model.vision.image_io import IMAGE_SUFFIXES
from pipeline.corpora.base import Caption, Download, PrecomputedFeatures, Raw, Request, fetch_file
from pipeline.corpora.legacy_tensors import read_legacy_tensors
from pipeline.corpora.words import (
    MAX_IMAGES_PER_WORD,
    MIN_IMAGES_PER_WORD,
    VALIDATION_DIVISOR,
    build_reference_row,
)

LANGUAGES = "en", "de", "es", "fr", "it", "nl"
HOMEPAGE_URL = "https://www.clsp.jhu.edu/~sbergsma/LexImg/"
FEATURES_URL = "https://drive.google.com/open?id=1ZisXwMiev_0uscwUSqZ0QhhEmgPkAE0W"
FEATURE_DIM = 2048
"""The size of the published ResNet features."""
IMAGE_ARCHIVE = Download(
    "bergsma500/images.zip",
    HOMEPAGE_URL,
    unpacked="bergsma500/images",
    manual_instructions=(
        "Bergsma500 has no known archive. Zip its images, as <lang>/<word>/*.jpg, from those"
    ),
)

type ImageIndex = dict[tuple[str, str], list[str]]
"""Image names, by language and normalized word."""


def downloads(request: Request) -> list[Download]:
    """Return the word lists, and either the image archive or the published features."""
    languages = request.among(LANGUAGES)
    image_downloads = (
        map(_build_feature_download, languages)
        if request.pictures == "authors"
        else [IMAGE_ARCHIVE]
    )
    return [*map(_build_word_list_download, languages), *image_downloads]


def read(request: Request) -> Raw:
    """Return a one-word caption for each image, and the aligned word lists as the test set."""
    word_lists = {
        language: _read_word_list(fetch_file(_build_word_list_download(language), request.mirror))
        for language in request.among(LANGUAGES)
    }
    if len({len(words) for words in word_lists.values()}) > 1:
        line_counts = ", ".join(
            f"pictureWords.{language} has {len(words)}" for language, words in word_lists.items()
        )
        raise UserError(f"The word lists must have equal line counts, but {line_counts}.")
    image_source: Path | PrecomputedFeatures
    if request.pictures == "authors":
        image_source, image_index = _load_published_features(word_lists, request.mirror)
    else:
        image_source = fetch_file(IMAGE_ARCHIVE, request.mirror)
        image_index = _build_image_index(image_source)

    captions = []
    for language, words in word_lists.items():
        images_by_word = {
            word: images[:MAX_IMAGES_PER_WORD]
            for word in words
            if len(images := image_index[language, _normalize_word(word)]) >= MIN_IMAGES_PER_WORD
        }
        for word, images in images_by_word.items():
            validation_count = len(images) // VALIDATION_DIVISOR
            captions += [
                Caption(image, language, word, "val" if index < validation_count else "train")
                for index, image in enumerate(images)
            ]
        captions += [
            build_reference_row(language, word, str(concept_id))
            for concept_id, word in enumerate(words)
            if word in images_by_word
        ]
    return Raw(captions, image_source, allow_corrupt_images=True)


def _build_word_list_download(language: str) -> Download:
    file_name = f"pictureWords.{language}"
    instructions = f"Get Share/Lexicons/500/{file_name}"
    return Download(f"bergsma500/{file_name}", HOMEPAGE_URL, manual_instructions=instructions)


def _build_feature_download(language: str) -> Download:
    file_name = f"{language}_{FEATURE_DIM}.pt"
    instructions = f"The features must be downloaded in a browser. Get {file_name}"
    return Download(f"bergsma500/{file_name}", FEATURES_URL, manual_instructions=instructions)


def _normalize_word(word: str) -> str:
    return word.replace("_", " ").casefold()


def _read_word_list(path: Path) -> list[str]:
    """Return the second tab-separated field of each non-blank line of `path`."""
    words = []
    for line_number, line in enumerate(read_lines(path), 1):
        if len(fields := line.strip().split("\t")) > 1:
            words.append(fields[1].strip().replace("_", " "))
        elif line.strip():
            raise UserError(f"{path}, line {line_number} has no word after a tab.")
    return words


def _build_image_index(image_source: Path) -> ImageIndex:
    """Return the paths of the form `<lang>/<word>/<image>` in a directory or archive."""
    image_index: ImageIndex = defaultdict(list)
    for path in sorted(Path(member.name) for member in iterate_members(image_source)):
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith("."):
            language, word = path.parent.parent.name.lower(), _normalize_word(path.parent.name)
            image_index[language, word].append(path.as_posix())
    return image_index


def _load_published_features(
    word_lists: dict[str, list[str]], mirror: str | None
) -> tuple[PrecomputedFeatures, ImageIndex]:
    """Return the features of all languages, with rows named `<lang>/<concept>/<index>`."""
    image_index: ImageIndex = defaultdict(list)
    image_names, matrices = [], []
    for language, words in word_lists.items():
        path = fetch_file(_build_feature_download(language), mirror)
        for concept_id, matrix in _read_feature_file(path, len(words)).items():
            row_names = [f"{language}/{concept_id}/{index}" for index in range(len(matrix))]
            image_index[language, _normalize_word(words[concept_id])] += row_names
            image_names += row_names
            matrices.append(matrix)
    return PrecomputedFeatures(image_names, np.vstack(matrices)), image_index


def _read_feature_file(path: Path, concept_count: int) -> dict[int, FeatureMatrix]:
    """Return a matrix of shape (image_count, FEATURE_DIM) for each concept ID in `path`.

    The published files predate PyTorch's zip format, and `weights_only` refuses their format.
    """
    try:
        arrays = _read_zip_tensors(path) if is_zipfile(path) else read_legacy_tensors(path)
        matrices = {
            int(key): array.astype(np.float16) for key, array in arrays.items() if len(array)
        }
    except (pickle.UnpicklingError, RuntimeError, ValueError, TypeError, AttributeError) as error:
        raise UserError(f"{path} must contain only a dict from concept IDs to tensors.") from error
    for concept_id, matrix in matrices.items():
        if not 0 <= concept_id < concept_count or matrix.shape[1:] != (FEATURE_DIM,):
            raise UserError(
                f"{path} has the concept ID {concept_id} with shape {matrix.shape}; expected an ID "
                f"from 0 to {concept_count - 1} with shape (image_count, {FEATURE_DIM})."
            )
    return matrices


def _read_zip_tensors(path: Path) -> dict[Any, np.ndarray]:
    import torch

    tensors = torch.load(path, "cpu", weights_only=True)
    return {key: tensor.half().numpy() for key, tensor in tensors.items()}
