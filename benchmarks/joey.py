"""JoeyNMT, configured with the dimensions, subwords, batch size and optimizer of `transformer`."""

import math
from pathlib import Path

from ruamel.yaml import YAML

from emt_model.data.corpus import Direction
from emt_model.systems.model import Model
from emt_model.text.normalization import JOINER
from emt_model.text.subwords import BpeSegmenter
from emt_model.text.vocabulary import FIRST_WORD_ID

CONFIG_FILE_NAME = "joey.yaml"


def write_config(
    project_directory: Path, model: Model, direction: Direction, pair_count: int
) -> Path:
    """Write a JoeyNMT config that matches `model`, with its vocabulary files. Return its path.

    `project_directory` contains the tokenized files `train.*` (`pair_count` lines) and `val.*`.
    """
    settings, vocabulary = model.system.settings, model.system.vocabularies[direction.source]
    assert isinstance(vocabulary.subwords, BpeSegmenter)
    (project_directory / "codes").write_text(vocabulary.subwords.codes, "utf-8")
    token_lines = "".join(f"{token}\n" for token in vocabulary.tokens[FIRST_WORD_ID:])
    (project_directory / "tokens").write_text(token_lines.replace(JOINER, "@@"), "utf-8")
    tokenizer_config = {
        "level": "bpe",
        "voc_file": "tokens",
        "tokenizer_type": "subword-nmt",
        "tokenizer_cfg": {"codes": "codes"},
    }
    stack_config = {
        "type": "transformer",
        "num_layers": settings.layers,
        "num_heads": 4,
        "hidden_size": settings.width,
        "ff_size": 2 * settings.width,
        "dropout": settings.dropout,
        "layer_norm": "pre",
        "embeddings": {"embedding_dim": settings.width, "scale": True},
    }
    steps_per_epoch = math.ceil(pair_count / settings.batch_size)
    config = {
        "name": "benchmark",
        "model_dir": "joey",
        "use_cuda": model.system.device.type == "cuda",
        "fp16": model.system.device.type == "cuda",
        "data": {
            "train": "train",
            "dev": "val",
            "src": tokenizer_config | {"lang": direction.source},
            "trg": tokenizer_config | {"lang": direction.target},
        },
        "model": {
            "tied_embeddings": True,
            "tied_softmax": True,
            "encoder": stack_config,
            "decoder": stack_config,
        },
        "training": {
            "optimizer": "adamw",
            "adam_betas": [0.9, 0.98],
            "weight_decay": 0.05,
            "learning_rate": settings.lr,
            "learning_rate_min": 0,
            "learning_rate_warmup": steps_per_epoch * settings.epochs // 20,
            "scheduling": "warmupinversesquareroot",
            "clip_grad_norm": 1.0,
            "label_smoothing": 0.1,
            "normalization": "tokens",
            "batch_size": settings.batch_size,
            "epochs": settings.epochs,
            "logging_freq": steps_per_epoch,
            "validation_freq": steps_per_epoch,
            "early_stopping_metric": "bleu",
            "overwrite": True,
        },
        "testing": {
            "beam_size": 5,
            "beam_alpha": 0,
            "batch_size": 32,
            "generate_unk": False,
            "eval_metrics": ["bleu"],
            "sacrebleu_cfg": {"tokenize": "none"},
        },
    }
    YAML().dump(config, project_directory / CONFIG_FILE_NAME)
    return project_directory / CONFIG_FILE_NAME
