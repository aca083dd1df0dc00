"""Migrations from older model formats to the current one.

They work on parsed JSON and on key strings, never on the runtime classes, so that they keep their
meaning when those classes change. Each public function applies every step after `format_version`.
"""

import re
from typing import Any

from emt_model.storage.format_1_defaults import FORMAT_1_DEFAULTS

type JsonObject = dict[str, Any]

FORMAT_1_KEY_COMPONENTS = {
    # Image encoders, speakers and listeners
    "eye": "image_encoder",
    "second_eye": "listener_image_encoder",
    "layer": "projection",
    "plain": "rnn",
    "out": "output_projection",
    # Retrieval and lexicon induction
    "albums": "caption_indexes",
    "picture": "feature_indices",
    "choices": "candidate_ids",
    # The attentional LSTM
    "read": "input_projection",
    "lower": "layer0_gates",
    "upper": "layer1_gates",
    "key": "key_projection",
    "combine": "attention_output",
    # Transformers
    "lexis": "embeddings",
    "language": "language_embeddings",
    "own": "self_attention",
    "own_norm": "self_attention_norm",
    "cross": "cross_attention",
    "cross_norm": "cross_attention_norm",
    "avoidance": "coverage_weight",
    "progress": "coverage_projection",
}
"""The format 2 name of each renamed dot-separated component of a format 1 weight key.

Language codes and directions are in brackets, so they never match.
"""
FORMAT_1_TRANSFORMER_PREFIX = re.compile(r"^(networks\.\[[^\]]+\])\.layers\.")
"""Format 1 named both a network's Transformer and that Transformer's layer list `layers`."""


def migrate_weight_key(key: str, format_version: int) -> str:
    """Return the current name of the weight `key`.

    >>> migrate_weight_key("networks.[en-de].layers.layers.0.own.out.weight", 1)
    'networks.[en-de].transformer.layers.0.self_attention.output_projection.weight'
    """
    if format_version <= 1:
        components = FORMAT_1_TRANSFORMER_PREFIX.sub(r"\1.transformer.", key).split(".")
        key = ".".join(FORMAT_1_KEY_COMPONENTS.get(name, name) for name in components)
    return key


def migrate_config(document: JsonObject, format_version: int) -> JsonObject:
    """Return the parsed config.json `document` in the current schema. `format` is unchanged."""
    if format_version <= 1:
        document = _convert_format_1_config(document)
    return document


def migrate_text_config(document: JsonObject, format_version: int) -> JsonObject:
    """Return the parsed text.json `document` in the current schema."""
    if format_version <= 1:
        document = _convert_format_1_text_config(document)
    return document


def _convert_format_1_config(document: JsonObject) -> JsonObject:
    if vision := document["vision"]:
        vision = {"backbone": vision["backbone"], "image_size": vision.get("size")}
    settings = FORMAT_1_DEFAULTS.get(document["system"], {}) | document["settings"]
    coverage_penalty = settings["coverage"] if document["system"] == "roundtrip" else 0.0
    return {
        "format": document["format"],
        "system": document["system"],
        "languages": document["languages"],
        "settings": settings,
        "decoding": {
            direction: _convert_format_1_decoding(decoding, coverage_penalty)
            for direction, decoding in document["decoding"].items()
        },
        "feature_dim": document["picture_size"],
        "vision": vision,
        "checksums": document["checksums"],
    }


def _convert_format_1_decoding(decoding: JsonObject, coverage_penalty: float) -> JsonObject:
    return {
        "options": _convert_format_1_search(decoding["search"], coverage_penalty),
        "length_ratio": decoding["length_ratio"],
        "trials": [
            {
                "options": _convert_format_1_search(trial["search"], coverage_penalty),
                "bleu": trial["bleu"],
                "length_ratio": trial["length_ratio"],
            }
            for trial in decoding.get("trials", [])
        ],
    }


def _convert_format_1_search(search: JsonObject, coverage_penalty: float) -> JsonObject:
    return {
        "beam_size": search["width"],
        "length_reward": search["reward"],
        "length_penalty": search["normalize"],
        "coverage_penalty": coverage_penalty,
    }


def _convert_format_1_text_config(document: JsonObject) -> JsonObject:
    vocabularies = {
        language: vocabulary | {"subwords": _convert_format_1_subwords(vocabulary["subwords"])}
        for language, vocabulary in document["vocabularies"].items()
    }
    return {"vocabularies": vocabularies, "truecasers": document["casings"]}


def _convert_format_1_subwords(subwords: JsonObject | None) -> JsonObject | None:
    if subwords is None:
        return None
    if subwords["kind"] == "byte pairs":
        return {"type": "bpe", "codes": subwords["codes"]}
    return {"type": "compound", "word_counts": subwords["counts"], "suffixes": subwords["endings"]}
