"""The value of each setting that a format 1 config.json omits.

These values are frozen: changing a default in a settings class must not change a stored model.
For a new setting, add one line with the value that reproduces the behavior of format 1, either
to the system's entry or to a shared group.
"""

from typing import Any

_COMMON: dict[str, Any] = {
    "seed": 0,
}
_SEQ2SEQ = _COMMON | {
    "epoch_steps": 1000,
    "batch_size": 64,
    "choose_by": "bleu",
    "beams": [1, 2, 5],
    "rewards": [0.0],
    "normalize": 1.0,
}
_RECURRENT = _SEQ2SEQ | {
    "embedding": 128,
    "hidden": 256,
    "min_count": 2,
    "merges": 10_000,
    "whole_words": ["en", "ja", "zh"],
}
_GROUNDED = _RECURRENT | {"epoch_steps": 200, "lr": 0.003, "dropout": 0.2, "candidates": 2}
_RECURRENT_NMT = _RECURRENT | {"patience": 4, "lr": 0.004, "dropout": 0.1}
_ATTENTIVE = _SEQ2SEQ | {"normalize": 0.0, "sources": None, "pictured_only": False}
_OSU = _ATTENTIVE | {
    "epochs": 18,
    "patience": 8,
    "lr": 1.0,
    "beams": [1, 2, 5, 10],
    "rewards": [0.0, 0.1, 0.5, 1.0],
    "embedding": 500,
    "hidden": 500,
    "dropout": None,
}

FORMAT_1_DEFAULTS: dict[str, dict[str, Any]] = {
    "agents": {
        **_GROUNDED,
        "epochs": 30,
        "patience": 8,
        "listener_loss": "equation1",
        "messages": "teacher_forced",
        "estimator": "gumbel",
        "temperature": 1.0,
        "pretrained": False,
        "freeze": "speaker",
        "share_encoder": True,
        "community": "disjoint",
    },
    "aligned_nmt": {**_RECURRENT_NMT, "epochs": 6},
    "lexicon": {**_COMMON, "lexicon_rounds": 8},
    "nakayama": {
        **_GROUNDED,
        "epochs": 20,
        "patience": 6,
        "listener_loss": "ranking",
        "ways": 3,
        "decode_from": "both",
        "alignment": None,
    },
    "nearest_neighbor": {**_COMMON},
    "neighbor_nmt": {**_RECURRENT_NMT, "epochs": 10, "epoch_steps": 400},
    "osu_image": {**_OSU},
    "osu_text": {**_OSU},
    "roundtrip": {
        **_SEQ2SEQ,
        "epochs": 10,
        "epoch_steps": 300,
        "patience": 8,
        "batch_size": 48,
        "lr": 0.003,
        "choose_by": "round_trip",
        "beams": [5],
        "width": 128,
        "layers": 2,
        "lexicon_rounds": 8,
        "dictionary_epochs": 2,
        "min_count": 4,
        "word_dropout": 0.03,
        "quotes": None,
        "retelling_epochs": 0,
        "coverage": 0.5,
        "dropout": 0.0,
    },
    "transformer": {
        **_ATTENTIVE,
        "epochs": 70,
        "patience": 20,
        "batch_size": 128,
        "lr": 0.004,
        "beams": [5],
        "rewards": [0.0, 0.5, 0.75, 1.0, 1.25, 1.5],
        "width": 128,
        "layers": 4,
        "merges": 6000,
        "dropout": 0.2,
        "word_dropout": 0.1,
        "averaged": 8,
        "consistency_weight": 0.0,
        "bidirectional_fraction": 0.0,
        "optimizer": "adamw",
    },
    "word_agents": {
        **_COMMON,
        "epochs": 60,
        "epoch_steps": 1000,
        "patience": 8,
        "batch_size": 128,
        "lr": 0.003,
        "hidden": 400,
        "candidates": 2,
        "listener_loss": "equation1",
        "estimator": "gumbel",
        "temperature": 1.0,
        "dropout": 0.5,
    },
    "word_neighbors": {**_COMMON, "similarity": "cnn_avgmax"},
}
