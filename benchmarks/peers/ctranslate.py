"""Conversion of a stored `transformer` model to CTranslate2, and translation with the result.

python ctranslate.py convert MODEL_DIRECTORY CONVERTED_DIRECTORY
python ctranslate.py float32|int8 CONVERTED_DIRECTORY THREAD_COUNT < tokens
"""

import json
import sys
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from subword_nmt.apply_bpe import BPE

# These repeat values of emt_model, which is not installed in the peers' environment.
JOINER = "￭"
HEAD_COUNT = 4
POSITION_ENCODING_BASE = 1000

MAX_POSITION_COUNT = 512
"""CTranslate2 needs a precomputed table. This exceeds the length of any Multi30k sentence."""


def convert_model(model_directory: Path, converted_directory: Path) -> None:
    from ctranslate2.specs import TransformerSpec
    from safetensors.numpy import load_file

    settings = json.loads((model_directory / "config.json").read_bytes())["settings"]
    vocabulary = json.loads((model_directory / "text.json").read_bytes())["vocabularies"]["en"]
    weights = {  # Without the prefix "networks.[<direction>]."
        key.split(".", 2)[2].removeprefix("transformer."): weight
        for key, weight in load_file(model_directory / "weights.safetensors").items()
    }

    def set_layer_norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def set_linear(spec: Any, *names: str) -> None:
        """Set `spec` to the concatenation of the layers `names`."""
        spec.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
        if f"{names[0]}.bias" in weights:
            spec.bias = weights[f"{names[0]}.bias"]

    spec = TransformerSpec.from_config(settings["layers"], HEAD_COUNT)
    for index, layer in enumerate([*spec.encoder.layer, *spec.decoder.layer]):
        prefix = f"layers.{index}.self_attention"
        set_layer_norm(layer.self_attention.layer_norm, f"{prefix}_norm")
        set_linear(layer.self_attention.linear[0], f"{prefix}.query", f"{prefix}.key_value")
        set_linear(layer.self_attention.linear[1], f"{prefix}.output_projection")
        if index >= settings["layers"]:
            prefix = f"layers.{index}.cross_attention"
            set_layer_norm(layer.attention.layer_norm, f"{prefix}_norm")
            projection_names = "query", "key_value", "output_projection"
            for linear_spec, name in zip(layer.attention.linear, projection_names, strict=True):
                set_linear(linear_spec, f"{prefix}.{name}")
        prefix = f"layers.{index}.feed_forward"
        set_layer_norm(layer.ffn.layer_norm, f"{prefix}.0")
        set_linear(layer.ffn.linear_0, f"{prefix}.1")
        set_linear(layer.ffn.linear_1, f"{prefix}.3")
    frequencies = POSITION_ENCODING_BASE ** -np.linspace(0, 1, settings["width"] // 2)
    angles = np.arange(MAX_POSITION_COUNT)[:, None] * frequencies
    position_encodings = np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)
    for stack_name, language_embedding in zip(
        ("encoder", "decoder"), weights["language_embeddings"], strict=True
    ):
        stack_spec = getattr(spec, stack_name)
        stack_spec.position_encodings.encodings = position_encodings + language_embedding
        set_layer_norm(stack_spec.layer_norm, f"{stack_name}_norm")
    embedding_weight = weights["embeddings.weight"]
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = embedding_weight
    set_linear(spec.decoder.projection, "embeddings")

    spec.register_source_vocabulary(vocabulary["tokens"])
    spec.register_target_vocabulary(vocabulary["tokens"])
    spec.config.add_source_eos = True
    spec.validate()
    spec.optimize()
    converted_directory.mkdir(exist_ok=True)
    spec.save(str(converted_directory))
    (converted_directory / "codes").write_text(vocabulary["subwords"]["codes"], "utf-8")


def translate_stdin(compute_type: str, converted_directory: Path, thread_count: int) -> None:
    """Translate with one batch per thread, which is CTranslate2's fastest mode on a CPU."""
    translator = ctranslate2.Translator(
        str(converted_directory),
        "auto",
        compute_type=compute_type,
        inter_threads=thread_count,
        intra_threads=1,
    )
    with (converted_directory / "codes").open(encoding="utf-8") as codes_file:
        segmenter = BPE(codes_file, separator=JOINER)
    sources = [segmenter.segment_tokens(line.split()) for line in sys.stdin]
    options = {"beam_size": 5, "length_penalty": 0, "disable_unk": True}
    for result in translator.translate_batch(sources, max_batch_size=32, **options):
        print(" ".join(result.hypotheses[0]).replace(f"{JOINER} ", ""))


if __name__ == "__main__":
    if sys.argv[1] == "convert":
        convert_model(Path(sys.argv[2]), Path(sys.argv[3]))
    else:
        translate_stdin(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
