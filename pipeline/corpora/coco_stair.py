"""COCO's English captions (Chen et al. 2015) and STAIR's Japanese ones (Yoshikawa et al. 2017).

The split is Karpathy's, with restval in training. The archives are read without extraction.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from emt_model.errors import UserError
from emt_model.vision.archives import iterate_members
from pipeline.corpora.base import Caption, Download, Raw, Request, fetch_file

IMAGE_ARCHIVES = [
    Download(
        f"coco/{subset}.zip",
        f"http://images.cocodataset.org/zips/{subset}.zip",
        checksum,
        f"coco/{subset}",
    )
    for subset, checksum in {
        "train2014": "ede4087e640bddba550e090eae701092534b554b42b05ac33f0300b984b31775",
        "val2014": "fe9be816052049c34717e077d9e34aa60814a55679f804cd043e3cbee3b9fde0",
    }.items()
]
KARPATHY = Download(
    "coco/caption_datasets.zip",
    "https://cs.stanford.edu/people/karpathy/deepimagesent/caption_datasets.zip",
    "4cfd70132527b80933105e5829dc9034eaab9573482e2e680abbab6130244817",
    "coco/caption_datasets",
)
STAIR = Download(
    "stair/stair_captions_v1.2.tar.gz",
    "https://github.com/STAIR-Lab-CIT/STAIR-captions/raw/"
    "6ac656e65d80cbe2c914d93626a1d5454e35a5d6/stair_captions_v1.2.tar.gz",
    "8d47b7971d2883bffcba92e2ab44918e70e22c434d80dfffc01670c1654a7735",
    "stair/stair_captions_v1.2",
)
SPLIT_BY_KARPATHY_SPLIT = {"train": "train", "restval": "train", "val": "val", "test": "test"}


def downloads(request: Request) -> list[Download]:
    """Return the two caption archives and the COCO image archives."""
    request.among(["en", "ja"])
    return [KARPATHY, STAIR, *IMAGE_ARCHIVES]


def read(request: Request) -> Raw:
    """Return the non-empty captions. Those of one image are each other's references."""
    captions, name_and_split_by_id = [], {}
    karpathy_path = fetch_file(KARPATHY, request.mirror)
    for location, document in _read_json_members(karpathy_path, ["dataset_coco.json"]):
        try:
            for record in document["images"]:
                image, split = record["filename"], SPLIT_BY_KARPATHY_SPLIT[record["split"]]
                image_id = int(Path(image).stem.rpartition("_")[2])
                name_and_split_by_id[image_id] = image, split
                captions += [
                    Caption(image, "en", sentence["raw"], split, pair=image)
                    for sentence in record["sentences"]
                ]
        except (KeyError, TypeError, ValueError) as error:
            raise UserError(f"{location} is not Karpathy's split of COCO ({error!r}).") from error

    file_names = [f"stair_captions_v1.2_{subset}_tokenized.json" for subset in ("train", "val")]
    for location, document in _read_json_members(fetch_file(STAIR, request.mirror), file_names):
        try:
            for annotation in document["annotations"]:
                image, split = name_and_split_by_id[annotation["image_id"]]
                tokens = "" if request.retokenize else annotation["tokenized_caption"]
                captions.append(
                    Caption(image, "ja", annotation["caption"], split, pair=image, tokens=tokens)
                )
        except (KeyError, TypeError) as error:
            raise UserError(f"{location} is not STAIR's captions of COCO ({error!r}).") from error
    captions = [row for row in captions if row.caption.strip()]
    return Raw(captions, [fetch_file(archive, request.mirror) for archive in IMAGE_ARCHIVES])


def _read_json_members(source: Path, file_names: list[str]) -> Iterator[tuple[str, Any]]:
    """Yield the location and parsed content of each of `file_names` in an archive or directory."""
    missing_names = set(file_names)
    for member in iterate_members(source):
        if (file_name := Path(member.name).name) in missing_names:
            missing_names.remove(file_name)
            location = f"{source}: {file_name}"
            try:
                yield location, json.loads(member.read())
            except ValueError as error:
                raise UserError(f"{location} is not valid JSON ({error}).") from error
    if missing_names:
        raise UserError(f"{source} has no {min(missing_names)}.")
