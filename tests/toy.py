"""A tiny generated corpus: captions of scenes, with one-hot scene attributes as image features."""

import csv
from functools import cache
from itertools import product

import numpy as np
import torch

from benchmarks.coco_mirror import CocoExample
from emt_model.data.corpus import MISSING_INDEX, Captions, Corpus
from emt_model.systems import SYSTEMS, WORD_SYSTEMS, get_system_class
from emt_model.systems.model_training import train_model
from emt_model.systems.tuning import tune_model
from emt_model.text.tokenizers import get_tokenizer
from emt_model.training.settings import OptimizationSettings
from pipeline.corpora.scenes.drawing import (
    COLORS,
    OUTLINES,
    POSITION_OFFSETS,
    RADII,
    Scene,
    draw_scene,
)
from pipeline.corpora.scenes.grammars import GRAMMARS

SCENE_ATTRIBUTES = (
    [1, 2, 3],
    list(RADII),
    list(COLORS)[:5],
    list(OUTLINES)[:4],
    list(POSITION_OFFSETS),
)
SCENES = [Scene(*attributes) for attributes in product(*SCENE_ATTRIBUTES)]
SCENES = [SCENES[index] for index in np.random.default_rng(0).permutation(len(SCENES))]
FEATURES = np.array(
    [
        [
            value == option
            for value, options in zip(scene, SCENE_ATTRIBUTES, strict=True)
            for option in options
        ]
        for scene in SCENES
    ],
    np.float16,
)
TRAINING_INDICES = range(800)
WORD_TRAINING_INDICES = range(400)
VALIDATION_INDICES = range(800, 860)

RECURRENT_SETTINGS = {"embedding": 24, "hidden": 48, "lr": 0.01, "dropout": 0.0, "beams": [2]}
OSU_SETTINGS = {
    "embedding": 24,
    "hidden": 48,
    "dropout": 0.0,
    "batch_size": 16,
    "epochs": 14,
    "lr": 0.3,
}
SINGLE_SEARCH_SETTINGS = {"beams": [2], "rewards": [0.1]}
SETTINGS = {
    "nakayama": RECURRENT_SETTINGS | {"epochs": 16, "patience": 16},
    "neighbor_nmt": RECURRENT_SETTINGS | {"epochs": 16, "patience": 16, "lr": 0.02},
    "osu_text": OSU_SETTINGS | {"beams": [1, 2], "rewards": [0, 1]},
    "osu_image": OSU_SETTINGS | SINGLE_SEARCH_SETTINGS,
    "transformer": SINGLE_SEARCH_SETTINGS
    | {"width": 32, "layers": 1, "dropout": 0.0, "epochs": 14, "batch_size": 32, "lr": 0.01},
    "word_agents": {"hidden": 16, "epochs": 8, "lr": 0.01, "dropout": 0.0},
    "agents": RECURRENT_SETTINGS | {"epochs": 16, "patience": 16},
    "aligned_nmt": RECURRENT_SETTINGS | {"epochs": 30, "patience": 30, "lr": 0.02},
    "roundtrip": {"width": 32, "layers": 1, "epochs": 8, "batch_size": 32, "lr": 0.006},
}
GRADIENT_TRAINED_SYSTEMS = [
    name
    for name in SYSTEMS | WORD_SYSTEMS
    if issubclass(get_system_class(name).settings_class, OptimizationSettings)
]

WORDS = {
    "en": ["red", "blue", "circle", "square", "on the left"],
    "de": ["rot", "blau", "kreis", "quadrat", "links"],
}
WORD_ATTRIBUTES = ["red", "blue", "circle", "square", "left"]
"""The scene attribute that each of a language's `WORDS` denotes."""


def build_captions(language, scene_indices, paired):
    texts = [GRAMMARS[language](SCENES[index]) for index in scene_indices]
    tokens = [get_tokenizer(language).tokenize(text) for text in texts]
    scene_indices = np.array(scene_indices)
    pair_ids = scene_indices if paired else np.full(len(scene_indices), MISSING_INDEX)
    return Captions(texts, tokens, scene_indices, pair_ids, scene_indices.copy())


def build_corpus(languages=("en", "de"), parallel=False, paired_val=True):
    """Return a corpus in which the languages share their training scenes only if `parallel`."""
    train_captions = {
        language: build_captions(
            language,
            TRAINING_INDICES if parallel else TRAINING_INDICES[index :: len(languages)],
            parallel,
        )
        for index, language in enumerate(languages)
    }
    validation_captions = {
        language: build_captions(language, VALIDATION_INDICES, paired_val) for language in languages
    }
    return Corpus(train_captions, validation_captions, torch.from_numpy(FEATURES))


def build_word_captions(language, scene_indices):
    """Return each of the language's `WORDS` once for each scene that has its attribute."""
    examples = [
        (word, index)
        for word, attribute in zip(WORDS[language], WORD_ATTRIBUTES, strict=True)
        for index in scene_indices
        if attribute in SCENES[index]
    ]
    texts = [word for word, _ in examples]
    feature_indices = np.array([index for _, index in examples])
    pair_ids = np.full(len(texts), MISSING_INDEX)
    tokens = [text.split() for text in texts]
    return Captions(texts, tokens, feature_indices, pair_ids, feature_indices)


def build_word_corpus():
    train_captions = {
        language: build_word_captions(language, WORD_TRAINING_INDICES[index :: len(WORDS)])
        for index, language in enumerate(WORDS)
    }
    validation_captions = {
        language: build_word_captions(language, VALIDATION_INDICES) for language in WORDS
    }
    return Corpus(train_captions, validation_captions, torch.from_numpy(FEATURES))


def build_settings(name, **overrides):
    return get_system_class(name).settings_class(**SETTINGS.get(name, {}) | overrides)


def build_corpus_for_system(name, settings):
    """Return the kind of corpus that the system `name` is trained on."""
    if name in WORD_SYSTEMS:
        return build_word_corpus()
    inputs = get_system_class(name).declare_inputs(settings)
    return build_corpus(parallel=inputs.captions == "parallel")


@cache
def get_trained_model(name):
    settings = build_settings(name)
    corpus = build_corpus_for_system(name, settings)
    return tune_model(train_model(name, settings, corpus), settings, corpus)


def build_untrained_system(name, **overrides):
    """Return a system that is ready for its first training phase, and its corpus."""
    system_class, settings = get_system_class(name), build_settings(name, **overrides)
    corpus = build_corpus_for_system(name, settings)
    torch.manual_seed(0)
    vocabularies = system_class.learn_vocabularies(settings, corpus)
    system = system_class(settings, vocabularies, corpus.features.size(1))
    system.prepare(corpus)
    return system, corpus


def generate_coco_items(scene_count):
    """Yield COCO examples. The last Japanese token includes the period, unlike a tokenizer's."""
    splits = ["train"] * 5 + ["restval"] * 3 + ["val", "test"]
    for index, scene in enumerate(SCENES[:scene_count]):
        *tokens, last_word, period = get_tokenizer("ja").tokenize(GRAMMARS["ja"](scene))
        yield CocoExample(
            draw_scene(scene, np.random.default_rng(index)),
            splits[index % len(splits)],
            [GRAMMARS["en"](scene) + suffix for suffix in ("", "\n")],
            [[*tokens, last_word + period]],
        )


def write_table(path, rows, header=("image", "lang", "caption")):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def write_scenes(output_directory, scene_count, prefix=""):
    """Write a user corpus: English and Japanese captions.csv, and the images in pictures/."""
    image_directory = output_directory / "pictures"
    image_directory.mkdir(exist_ok=True)
    for index, scene in enumerate(SCENES[:scene_count]):
        draw_scene(scene, np.random.default_rng(index)).save(image_directory / f"{index}.png")
    rows = [
        (f"{index}.png", language, prefix + GRAMMARS[language](scene), index)
        for index, scene in enumerate(SCENES[:scene_count])
        for language in ("en", "ja")
    ]
    write_table(output_directory / "captions.csv", rows, ("image", "lang", "caption", "pair"))
