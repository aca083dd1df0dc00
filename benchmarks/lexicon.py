"""Time and memory of `lexicon` on a large generated vocabulary: python -m benchmarks.lexicon"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import typer

from benchmarks.timing import create_benchmark_project, run_command

ALPHABET = "abdefiklmnoprstu"
WORD_LENGTH = 9
"""In letters: enough that two random words almost never coincide."""
CAPTION_LENGTH = 12
"""In words, about the mean of a Multi30k caption."""
ZIPF_EXPONENT = 1.2
"""Close to 1, as in natural text. numpy requires a value above 1."""
MIN_WORD_COUNT = 2
"""Occurrences that every word is guaranteed, so that no frequency cutoff shrinks the vocabulary."""
ZIPF_TOKENS_PER_WORD = 22
"""With `MIN_WORD_COUNT`, a multiple of `CAPTION_LENGTH`, so that the tokens fill whole captions."""
IMAGES_PER_LANGUAGE = 4000
HELD_OUT_IMAGE_COUNT = 200
FEATURE_DIM = 2048
"""The output dimension of ResNet-50."""


def generate_corpus(project_directory: Path, vocabulary_size: int) -> None:
    """Write captions.tsv and features.npz for two languages whose words follow Zipf's law."""
    rng, rows = np.random.default_rng(0), ["image\tlang\tcaption\tsplit"]
    training_image_count = 2 * IMAGES_PER_LANGUAGE
    for language_index, language in enumerate(("en", "de")):
        letters = rng.choice(list(ALPHABET), (vocabulary_size, WORD_LENGTH))
        words = np.array(list(map("".join, letters)))
        zipf_ranks = rng.zipf(ZIPF_EXPONENT, ZIPF_TOKENS_PER_WORD * vocabulary_size) - 1
        ranks = np.r_[np.arange(MIN_WORD_COUNT * vocabulary_size), zipf_ranks] % vocabulary_size
        captions = list(map(" ".join, words[rng.permutation(ranks)].reshape(-1, CAPTION_LENGTH)))
        for index, caption in enumerate(captions):
            image_id = language_index * IMAGES_PER_LANGUAGE + index % IMAGES_PER_LANGUAGE
            rows.append(f"{image_id}\t{language}\t{caption}\ttrain")
        for index, caption in enumerate(captions[:HELD_OUT_IMAGE_COUNT]):
            split = ("val", "test")[index % 2]
            rows.append(f"{training_image_count + index}\t{language}\t{caption}\t{split}")
    (project_directory / "captions.tsv").write_text("\n".join(rows), "utf-8")
    image_names = np.arange(training_image_count + HELD_OUT_IMAGE_COUNT).astype(str)
    features = rng.random((len(image_names), FEATURE_DIM), np.float32).astype(np.float16)
    features_by_name = dict(zip(image_names, features, strict=True))
    np.savez(project_directory / "features.npz", allow_pickle=False, **features_by_name)


def main(
    vocabulary_size: Annotated[int, typer.Option("--words", help="Words per language.")] = 50_000,
) -> None:
    """Print the vocabulary sizes, the time and the peak memory of the stage train@lexicon."""
    with TemporaryDirectory() as temporary_directory:
        data_params = {"captions": "captions.tsv", "features": "features.npz"}
        params = {"corpus": "own", "systems": ["lexicon"], "data": data_params}
        project_directory = create_benchmark_project(Path(temporary_directory), params)
        generate_corpus(project_directory, vocabulary_size)
        run_command(["dvc", "repro", "evidence", "feature_digests"], project_directory)
        result = run_command(["dvc", "repro", "--single-item", "train@lexicon"], project_directory)
        text_path = project_directory / "data/derived/trained/lexicon/text.json"
        vocabularies = json.loads(text_path.read_bytes())["vocabularies"].values()
        sizes = " and ".join(f"{len(vocabulary['tokens']):,}" for vocabulary in vocabularies)
        print(f"{sizes} words: {result.seconds:.0f} s, {result.peak_gigabytes:.1f} GB")


if __name__ == "__main__":
    typer.run(main)
