"""The three workloads of the plain PyTorch baseline, at its sizes:
python -m benchmarks.workloads.paper game|beam|features MIRROR_DIRECTORY

As in the baseline, weights and words are random, captions have Multi30k's lengths, and the output
is one JSON object of measurements.
"""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from emt_model.data.corpus import Captions, Corpus
from emt_model.inference.decoding_options import DirectionDecoding, SearchParameters
from emt_model.inference.translator import Translator
from emt_model.nn.device import get_autocast_dtype, select_device
from emt_model.systems.game.agents import Agents, Settings
from emt_model.systems.model import Model
from emt_model.text.truecasing import Truecaser
from emt_model.text.vocabulary import FIRST_WORD_ID, SPECIAL_TOKENS, Vocabulary
from emt_model.training.trainer import run_training_phase
from emt_model.vision.backbone import Backbone
from emt_model.vision.feature_store import FeatureStore

# The sizes of the baseline.
FEATURE_DIM, EMBEDDING_DIM, HIDDEN_DIM, BATCH_SIZE = 2048, 512, 1024, 64
VOCABULARY_SIZES = {"en": 4000, "de": 5000}
SENTENCE_LENGTH = 13
"""Words in each source and each translation of the beam workload. EOS makes 14 decoding steps."""
# Warm-up work is not timed, because it includes allocation and kernel selection.
WARMUP_STEP_COUNT = 2
TIMED_BEAM_BATCH_COUNT = 8
WARMUP_IMAGE_COUNT, TIMED_IMAGE_COUNT = 16, 128


def measure_seconds(function: Callable[[], object]) -> float:
    start_time = time.perf_counter()
    function()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start_time


def build_vocabulary(vocabulary_size: int) -> Vocabulary:
    """Return a vocabulary of four-letter words, which the tokenizers leave intact."""
    digits_to_letters = str.maketrans("0123456789", "bcdfghklmn")
    word_ids = range(FIRST_WORD_ID, vocabulary_size)
    words = [f"{word_id:04}".translate(digits_to_letters) for word_id in word_ids]
    return Vocabulary([*SPECIAL_TOKENS, *words], [1] * vocabulary_size)


def build_agents() -> Agents:
    settings = Settings.model_validate(
        {"embedding": EMBEDDING_DIM, "hidden": HIDDEN_DIM, "batch_size": BATCH_SIZE, "epochs": 1}
    )
    vocabularies = {language: build_vocabulary(size) for language, size in VOCABULARY_SIZES.items()}
    return Agents(settings, vocabularies, FEATURE_DIM).to(select_device())


def sample_captions(vocabulary: Vocabulary, lengths: list[int]) -> Captions:
    """Return a caption of uniformly random words for each of `lengths`, each with its own image."""
    rng, words = np.random.default_rng(0), np.array(vocabulary.tokens[FIRST_WORD_ID:])
    sentences = [rng.choice(words, length).tolist() for length in lengths]
    indices = np.arange(len(lengths))
    texts = [" ".join(tokens) for tokens in sentences]
    return Captions(texts, sentences, indices, indices, indices)


def measure_game(mirror_directory: Path) -> dict[str, float]:
    """Return the trainer's captions per second, and its utilization of the peak FLOP rate."""
    system, captions = build_agents(), {}
    for language, vocabulary in system.vocabularies.items():
        path = mirror_directory / f"multi30k/task1/tok/val.lc.norm.tok.{language}"
        lengths = [len(line.split()) for line in path.read_text("utf-8").splitlines()]
        captions[language] = sample_captions(vocabulary, lengths)
    features = torch.rand(len(captions["en"]), FEATURE_DIM, device=system.device).half()
    phase = next(system.build_training_phases(Corpus(captions, captions, features)))
    batches, step_start_times = phase.build_batches(0, np.random.default_rng(0)), []

    def compute_timed_loss(batch: object) -> dict[str, torch.Tensor]:
        step_start_times.append(time.perf_counter())
        return phase.compute_loss(batch)

    # The warm-up steps, one timed pass, and a last step whose start marks the end of that pass.
    epoch_batches = [*batches[:WARMUP_STEP_COUNT], *batches, batches[0]]
    timed_phase = replace(
        phase,
        settings=phase.settings.model_copy(update={"epoch_steps": len(epoch_batches)}),
        build_batches=lambda epoch, rng: epoch_batches,
        compute_loss=compute_timed_loss,
        compute_validation_metrics=lambda: {phase.monitor: 0.0},
    )
    run_training_phase(system, timed_phase)
    elapsed_seconds = step_start_times[-1] - step_start_times[WARMUP_STEP_COUNT]
    flop_count = sum(
        count_round_flops(len(tokens), VOCABULARY_SIZES[language])
        for language in captions
        for tokens in captions[language].tokens
    )
    peak_flop_rate = measure_peak_flop_rate()
    return {
        "game": sum(map(len, captions.values())) / elapsed_seconds,
        "peak_gflops": peak_flop_rate / 1e9,
        "utilization_percent": 100 * flop_count / elapsed_seconds / peak_flop_rate,
    }


def count_round_flops(caption_length: int, vocabulary_size: int) -> int:
    """Return the FLOPs of one round's matrix products, forward and backward, without padding."""
    gru_weight_count = 3 * HIDDEN_DIM * (EMBEDDING_DIM + HIDDEN_DIM)
    # Two GRUs and the output projection take one forward and two backward products. The
    # straight-through estimator takes one backward product.
    token_macs = 3 * (2 * gru_weight_count + HIDDEN_DIM * vocabulary_size)
    token_macs += EMBEDDING_DIM * vocabulary_size
    # Three images are encoded, each with one forward and one backward product.
    image_macs = 2 * 3 * FEATURE_DIM * HIDDEN_DIM
    return 2 * ((caption_length + 1) * token_macs + image_macs)


def measure_peak_flop_rate(matrix_size: int = 2048, repeat_count: int = 10) -> float:
    """Return the FLOP/s of the fastest of `repeat_count` square matrix products."""
    device = select_device()
    matrix = torch.randn(matrix_size, matrix_size, device=device, dtype=get_autocast_dtype(device))
    min_seconds = min(measure_seconds(lambda: matrix @ matrix) for _ in range(repeat_count))
    return 2 * matrix_size**3 / min_seconds


def measure_beam_search(mirror_directory: Path) -> dict[str, float]:
    """Return sentences per second from text to text, after one warm-up batch."""
    system = build_agents().eval()
    options = SearchParameters(beam_size=5, length_penalty=1)
    # This ratio makes the search's length limit equal SENTENCE_LENGTH.
    system.decoding["en-de"] = DirectionDecoding(options, length_ratio=1 / 12)
    translator = Translator(Model("agents", system, dict.fromkeys(VOCABULARY_SIZES, Truecaser({}))))
    source_lengths = [SENTENCE_LENGTH] * (1 + TIMED_BEAM_BATCH_COUNT) * BATCH_SIZE
    texts = sample_captions(system.vocabularies["en"], source_lengths).texts
    output_lengths: set[int] = set()

    def translate_batch(lines: list[str]) -> None:
        translations = translator.translate(lines, "en", "de", tokenized=True)
        output_lengths.update(len(translation.split()) for translation in translations)

    batch_seconds = [
        measure_seconds(partial(translate_batch, list(lines)))
        for lines in batched(texts, BATCH_SIZE)
    ]
    assert max(output_lengths) == SENTENCE_LENGTH, "The step count differs from the baseline's."
    return {"beam": BATCH_SIZE / float(np.mean(batch_seconds[1:]))}


def measure_feature_extraction(mirror_directory: Path) -> dict[str, float]:
    """Return images per second, from JPEG files into the feature store."""
    image_paths = sorted(mirror_directory.glob("flickr8k/images/*.jpg"))
    backbone = Backbone("resnet50.tv_in1k")
    with TemporaryDirectory() as store_directory:

        def extract_features(paths: list[Path]) -> None:
            images = ((path.name, path.read_bytes()) for path in paths)
            FeatureStore(Path(store_directory)).add_images(images, backbone)

        extract_features(image_paths[:WARMUP_IMAGE_COUNT])
        timed_paths = image_paths[WARMUP_IMAGE_COUNT:][:TIMED_IMAGE_COUNT]
        elapsed_seconds = measure_seconds(partial(extract_features, timed_paths))
    return {"features": TIMED_IMAGE_COUNT / elapsed_seconds}


WORKLOADS = {
    "game": measure_game,
    "beam": measure_beam_search,
    "features": measure_feature_extraction,
}

if __name__ == "__main__":
    print(json.dumps(WORKLOADS[sys.argv[1]](Path(sys.argv[2]))))
