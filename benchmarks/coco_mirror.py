"""A mirror of generated files in the formats of COCO, Karpathy's split and STAIR."""

import io
import json
import tarfile
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from emt_model.files import compute_sha256
from pipeline.corpora.coco_stair import IMAGE_ARCHIVES, KARPATHY, STAIR


class CocoExample(NamedTuple):
    image: Image.Image
    split: str
    """One of train, restval, val and test."""
    english_captions: list[str]
    japanese_captions: list[list[str]]
    """The tokens of each caption."""


def write_mirror(mirror_directory: Path, examples: Iterable[CocoExample]) -> None:
    """Write `examples` to the image and caption archives that the `coco-stair` corpus reads."""
    for directory_name in ("coco", "stair"):
        (mirror_directory / directory_name).mkdir(parents=True)
    karpathy_records: list[Any] = []
    stair_annotations: dict[str, list[Any]] = {"train": [], "val": []}
    train_archive, val_archive = (
        zipfile.ZipFile(mirror_directory / download.name, "w") for download in IMAGE_ARCHIVES
    )
    with train_archive, val_archive:
        for index, example in enumerate(examples):
            coco_split = "train" if example.split == "train" else "val"
            archive = train_archive if coco_split == "train" else val_archive
            image_id = 4 * index + 9  # As in COCO, the ids are sparse and differ from `imgid`.
            file_name = f"COCO_{coco_split}2014_{image_id:012}.jpg"
            example.image.save(jpeg_buffer := io.BytesIO(), "JPEG")
            archive.writestr(f"{coco_split}2014/{file_name}", jpeg_buffer.getvalue())
            sentences = [
                {"raw": text, "tokens": text.lower().split()} for text in example.english_captions
            ]
            karpathy_records.append(
                {
                    "filename": file_name,
                    "imgid": index,
                    "split": example.split,
                    "sentences": sentences,
                }
            )
            stair_annotations[coco_split] += [
                {
                    "image_id": image_id,
                    "caption": "".join(tokens),
                    "tokenized_caption": " ".join(tokens),
                }
                for tokens in example.japanese_captions
            ]
    with zipfile.ZipFile(mirror_directory / KARPATHY.name, "w") as archive:
        archive.writestr("dataset_coco.json", json.dumps({"images": karpathy_records}))
    with tarfile.open(mirror_directory / STAIR.name, "w:gz", compresslevel=1) as stair_archive:
        for coco_split, annotations in stair_annotations.items():
            content = json.dumps({"annotations": annotations}, ensure_ascii=False).encode()
            member = tarfile.TarInfo(f"stair_captions_v1.2_{coco_split}_tokenized.json")
            member.size = len(content)
            stair_archive.addfile(member, io.BytesIO(content))


def patch_checksums(mirror_directory: Path, project_directory: Path) -> None:
    """Write the generated archives' checksums into a temporary project's copy of the reader."""
    reader_path = project_directory / "pipeline/corpora/coco_stair.py"
    source_code = reader_path.read_text("utf-8")
    for download in (*IMAGE_ARCHIVES, KARPATHY, STAIR):
        checksum = compute_sha256(mirror_directory / download.name)
        source_code = source_code.replace(str(download.sha256), checksum)
    reader_path.write_text(source_code, "utf-8")
