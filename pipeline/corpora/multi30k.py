"""Multi30k (Elliott et al. 2016, 2017): Task 1's translations, or Task 2's independent captions."""

import gzip
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import numpy as np

from emt_model.data.parallel import ParallelText
from emt_model.errors import UserError
from pipeline.corpora.base import Caption, Download, PrecomputedFeatures, Raw, Request, fetch_file
from pipeline.corpora.flickr8k_cn import FLICKR8K
from pipeline.corpora.multi30k_languages import MMT_DATASETS_URL, MULTI30K_URL, TASK1_LANGUAGES

CHECKSUMS = dict(
    line.split()[::-1] for line in Path(__file__).with_suffix(".sha256").read_text().splitlines()
)
SPLITS = {"train": "train", "val": "val", "test": "test_2016_flickr"}
"""The file stem of each split."""
EXTRA_TEST_SETS = {"test2017": "test_2017_flickr", "mscoco": "test_2017_mscoco"}
"""The file stem of each 2017 test set."""
ORIGINAL_LANGUAGES = "en", "de", "fr"
TASK2_LANGUAGES = "en", "de"
TASK2_CAPTIONS_PER_IMAGE = 5

IMAGE_ARCHIVES = {
    "flickr8k": FLICKR8K,
    "flickr30k": Download(
        "flickr30k/flickr30k-images.tar.gz",
        "https://forms.illinois.edu/sec/229675",
        unpacked="flickr30k/images",
        manual_instructions="Flickr30k is gated. Request flickr30k-images.tar.gz",
    ),
}
WMT_FEATURES = {
    split: Download(
        f"multi30k/features/{stem}-resnet50-avgpool.npy",
        "https://drive.google.com/drive/folders/1I2ufg3rTva3qeBkEc-xDpkESsGkYXgCf",
        manual_instructions=(
            f"The WMT features must be downloaded in a browser. Get {stem}-resnet50-avgpool.npy"
        ),
    )
    for split, stem in SPLITS.items()
}


def downloads(request: Request) -> list[Download]:
    """Return the image lists, captions, extra test sets, and the images or their features."""
    if request.pictures == "authors":
        raise UserError(
            "data.pictures=authors applies only to bergsma500. Use flickr8k, flickr30k or wmt."
        )
    image_files = (
        WMT_FEATURES.values() if request.pictures == "wmt" else [_get_image_archive(request)]
    )
    test_files = [
        download
        for by_language in _build_extra_test_downloads(request).values()
        for download in by_language.values()
    ]
    caption_files = [download for _, _, download in _iterate_caption_downloads(request)]
    return [*map(_build_image_list_download, SPLITS), *caption_files, *test_files, *image_files]


def read(request: Request) -> Raw:
    """Return the captions of all splits. Those of one image are each other's references."""
    mirror = request.mirror
    images = {split: _fetch_lines(_build_image_list_download(split), mirror) for split in SPLITS}
    captions = []
    for split, language, download in _iterate_caption_downloads(request):
        if len(lines := _fetch_lines(download, mirror)) != len(images[split]):
            raise UserError(
                f"{download.name} has {len(lines):,} lines, "
                f"but its split has {len(images[split]):,} images."
            )
        captions += [
            Caption(image, language, text, split, pair=image)
            for image, text in zip(images[split], lines, strict=True)
        ]
    if request.pictures != "wmt":
        return Raw(captions, fetch_file(_get_image_archive(request), mirror), _get_flickr30k_name)
    matrices = [
        _read_feature_file(fetch_file(WMT_FEATURES[split], mirror), len(images[split]))
        for split in SPLITS
    ]
    image_names = [image for split in SPLITS for image in images[split]]
    return Raw(captions, PrecomputedFeatures(image_names, np.vstack(matrices)))


def load_extra_test_sets(request: Request) -> dict[str, ParallelText]:
    """Return the sentences of the 2017 test sets, by test set name. Their images are not used."""
    return {
        name: {
            language: _fetch_lines(download, request.mirror)
            for language, download in by_language.items()
        }
        for name, by_language in _build_extra_test_downloads(request).items()
    }


def describe_references(request: Request) -> list[str]:
    """Return a note on the origin of each requested language that was added to Multi30k later."""
    return [
        f"The {language} captions and references are {origin}."
        for language in _select_languages(request)
        if (origin := TASK1_LANGUAGES[language].origin)
    ]


def _select_languages(request: Request) -> list[str]:
    """Return the requested languages. Raise `UserError` if the corpus lacks one."""
    if request.corpus == "multi30k-task2":
        return request.among(TASK2_LANGUAGES)
    languages = request.among(
        TASK1_LANGUAGES if request.corpus == "multi30k" else ORIGINAL_LANGUAGES
    )
    if request.task2_captions and (other_languages := set(languages) - set(TASK2_LANGUAGES)):
        raise UserError(
            f"data.task2_captions applies only to {' and '.join(TASK2_LANGUAGES)}, "
            f"but languages includes {min(other_languages)}."
        )
    return languages


def _build_extra_test_downloads(request: Request) -> dict[str, dict[str, Download]]:
    """Return the files of the 2017 test sets, by test set name and language."""
    languages = [
        language
        for language in _select_languages(request)
        if TASK1_LANGUAGES[language].has_2017_test_sets
    ]
    if request.corpus != "multi30k" or len(languages) < 2:
        return {}
    return {
        name: {language: _build_task1_download(stem, language) for language in languages}
        for name, stem in EXTRA_TEST_SETS.items()
    }


def _get_image_archive(request: Request) -> Download:
    return IMAGE_ARCHIVES[request.pictures or "flickr8k"]


def _iterate_caption_downloads(request: Request) -> Iterator[tuple[str, str, Download]]:
    """Yield the split, language and download of each caption file."""
    is_task2 = request.corpus == "multi30k-task2"
    for language in _select_languages(request):
        for split, stem in SPLITS.items():
            if not is_task2:
                yield split, language, _build_task1_download(stem, language)
            if is_task2 or (request.task2_captions and split == "train"):
                for file_number in range(1, TASK2_CAPTIONS_PER_IMAGE + 1):
                    path = f"task2/raw/{stem.removesuffix('_flickr')}.{file_number}.{language}.gz"
                    yield split, language, _build_download(path)


def _build_image_list_download(split: str) -> Download:
    return _build_download(f"task1/image_splits/{SPLITS[split]}.txt")


def _build_task1_download(stem: str, language: str) -> Download:
    if path := TASK1_LANGUAGES[language].mmt_path_template.format(stem):
        return Download(f"mmt-datasets/{path}", f"{MMT_DATASETS_URL}/{path}", CHECKSUMS[path])
    return _build_download(f"task1/raw/{stem}.{language}.gz")


def _build_download(path: str) -> Download:
    return Download(f"multi30k/{path}", f"{MULTI30K_URL}/data/{path}", CHECKSUMS[path])


def _fetch_lines(download: Download, mirror: str | None) -> list[str]:
    """Return the file's lines, split at LF or CRLF only: some captions contain other separators."""
    path = fetch_file(download, mirror)
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return content.decode("utf-8-sig").replace("\r\n", "\n").removesuffix("\n").split("\n")


def _read_feature_file(path: Path, image_count: int) -> np.ndarray:
    """Return the matrix of shape (image_count, feature_dim) in the .npy file `path`."""
    try:
        matrix: np.ndarray = np.load(path, allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise UserError(f"{path} is truncated or is not a .npy file.") from error
    if matrix.ndim != 2 or len(matrix) != image_count:
        raise UserError(
            f"{path} has the shape {matrix.shape}, but its split has {image_count} images."
        )
    return matrix


def _get_flickr30k_name(path: str) -> str:
    """Return the Flickr30k file name of the Flickr8k or Flickr30k image at `path`.

    >>> _get_flickr30k_name("Flicker8k_Dataset/123_abc.jpg"), _get_flickr30k_name("123.jpg")
    ('123.jpg', '123.jpg')
    """
    return re.sub(r"^(\d+)_[^.]*", r"\1", PurePosixPath(path).name)
