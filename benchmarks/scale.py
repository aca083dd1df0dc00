"""Each stage's time and peak memory on generated data in COCO's formats, at two sizes:
python -m benchmarks.scale SYSTEM...

The images are small and training is truncated, so the times are not those of a real run. The
tables, the features and the test set have their full sizes, and those determine the memory.
"""

import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import typer
from PIL import Image

from benchmarks.coco_mirror import CocoExample, patch_checksums, write_mirror
from benchmarks.tables import format_table
from benchmarks.timing import CommandResult, create_benchmark_project, run_command

SPLIT_IMAGE_COUNTS = {"train": 82_783, "restval": 30_504, "val": 5000, "test": 5000}
"""The sizes of Karpathy's split of COCO."""
CAPTIONS_PER_LANGUAGE = 5
"""For each image, as in COCO and STAIR."""
MIN_CAPTION_LENGTH, CAPTION_LENGTH_LIMIT = 8, 16
"""In words, around the mean of a COCO caption. The limit is exclusive."""
VOCABULARY_SIZE = 30_000
ZIPF_EXPONENT = 1.4
IMAGE_SHAPE = 32, 40, 3
"""Small, because the size of the features does not depend on the size of the images."""
LATIN_LETTERS = "abcdefghiklmnoprstuw"
KATAKANA_LETTERS = "アイウエオカキクケコサシスセソタチツテト"


def generate_examples(size_fraction: float) -> Iterator[CocoExample]:
    """Yield noise images with English and Japanese captions whose words follow Zipf's law."""
    rng, caption_count = np.random.default_rng(0), 2 * CAPTIONS_PER_LANGUAGE
    english_words, japanese_words = (
        np.array(
            ["".join(rng.choice(list(letters), word_length)) for _ in range(VOCABULARY_SIZE)],
            object,
        )
        for letters, word_length in ((LATIN_LETTERS, 6), (KATAKANA_LETTERS, 4))
    )
    for split, image_count in SPLIT_IMAGE_COUNTS.items():
        for _ in range(round(size_fraction * image_count)):
            ranks = rng.zipf(ZIPF_EXPONENT, (caption_count, CAPTION_LENGTH_LIMIT)) - 1
            lengths = rng.integers(MIN_CAPTION_LENGTH, CAPTION_LENGTH_LIMIT, caption_count)
            captions = [
                row[:length] % VOCABULARY_SIZE for row, length in zip(ranks, lengths, strict=True)
            ]
            english_ids = captions[:CAPTIONS_PER_LANGUAGE]
            japanese_ids = captions[CAPTIONS_PER_LANGUAGE:]
            yield CocoExample(
                Image.fromarray(rng.integers(256, size=IMAGE_SHAPE, dtype=np.uint8)),
                split,
                [" ".join(english_words[word_ids]).capitalize() + "." for word_ids in english_ids],
                [japanese_words[word_ids].tolist() for word_ids in japanese_ids],
            )


def generate_mirror(mirror_directory: Path, size_fraction: float) -> None:
    write_mirror(mirror_directory, generate_examples(size_fraction))


def measure_stages(systems: list[str], size_fraction: float) -> dict[str, CommandResult]:
    """Run each stage separately on `size_fraction` of COCO's size. Return the results by stage."""
    with TemporaryDirectory() as temporary_directory:
        mirror_directory = Path(temporary_directory, "mirror")
        # A child process inherits its parent's peak memory, so this process must stay small.
        with ProcessPoolExecutor(1) as executor:
            executor.submit(generate_mirror, mirror_directory, size_fraction).result()
        params = {
            "corpus": "coco-stair",
            "systems": systems,
            "metrics": ["bleu"],
            "train": {"epochs": 1, "epoch_steps": 50, "retelling_epochs": 0},
            "search": {"beams": [1]},
            "features": {"size": 32},
            "data": {"mirror": str(mirror_directory)},
        }
        project_directory = create_benchmark_project(Path(temporary_directory, "project"), params)
        patch_checksums(mirror_directory, project_directory)

        stages = ["plan", "download", "prepare", "split", "tokenize", "testsets", "features"]
        stages += ["evidence", "feature_digests"]
        system_stages = "train", "tune", "evaluate"
        stages += [f"{stage}@{system}" for system in systems for stage in system_stages]
        results = {}
        for stage in (*stages, "report"):
            command = ["dvc", "repro", "--single-item", stage]
            results[stage] = run_command(command, project_directory)
            print(f"{stage}: {results[stage].seconds:.0f} s", file=sys.stderr)
        assert not any(Path(temporary_directory).rglob("*.jpg")), "A stage unpacked an archive."
        return results


def main(
    systems: list[str],
    size_fraction: Annotated[
        float, typer.Option("--share", help="The larger size, as a fraction of COCO's.")
    ] = 1.0,
) -> None:
    """Print each stage's time and peak memory at a tenth of the size and at the full size."""
    runs = [measure_stages(systems, fraction) for fraction in (size_fraction / 10, size_fraction)]
    rows = (
        [
            f"`{stage}`",
            *(f"{run[stage].seconds:.0f}" for run in runs),
            *(f"{run[stage].peak_gigabytes:.1f}" for run in runs),
        ]
        for stage in runs[0]
    )
    print(format_table(("Stage", "Seconds", "Seconds at 10x", "GB", "GB at 10x"), rows))


if __name__ == "__main__":
    typer.run(main)
