"""`emt info`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from emt_model.cli.parameters import ModelDirectory
from emt_model.cli.score_table import format_score_table
from emt_model.cli.streams import open_line_writer


def print_info(
    model_path: ModelDirectory,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Print a model's languages, data sizes, evidence and scores."""
    summary = read_summary(model_path)
    with open_line_writer(None) as write_lines:
        if as_json:
            write_lines([json.dumps(summary, ensure_ascii=False)])
        else:
            # A model from someone else must not send control sequences to the terminal.
            write_lines("".join(filter(str.isprintable, line)) for line in format_summary(summary))


def read_summary(model_path: Path) -> dict[str, Any]:
    """Return the description of a model as a JSON object, without reading its weights."""
    from emt_model.storage.model_archive import open_model
    from emt_model.storage.model_directory import read_config, read_text_config
    from emt_model.text.vocabulary import FIRST_WORD_ID

    with open_model(model_path, with_weights=False) as model_directory:
        config = read_config(model_directory)
        vocabularies = read_text_config(model_directory, config).vocabularies
    return {
        "system": config.system,
        "format": config.format,
        "languages": {
            language: {
                "captions": config.metadata.caption_counts.get(language),
                "tokens": sum(vocabulary.counts),
                "vocabulary": len(vocabulary.tokens) - FIRST_WORD_ID,
            }
            for language, vocabulary in vocabularies.items()
        },
        "directions": list(config.decoding),
        "images": config.metadata.image_count,
        "backbone": config.vision and config.vision.backbone,
        "evidence": config.metadata.evidence,
        "scores": [record.model_dump() for record in config.metadata.scores],
    }


def format_summary(summary: dict[str, Any]) -> Iterator[str]:
    """Yield the lines that describe `summary`, a result of `read_summary`."""
    from emt_model.storage.schema import ModelMetadata

    metadata = ModelMetadata(evidence=summary["evidence"], scores=summary["scores"])
    yield f"System: {summary['system']} (format {summary['format']})"
    yield f"Languages: {', '.join(summary['languages'])}"
    for language, sizes in summary["languages"].items():
        captions = "" if sizes["captions"] is None else f"{sizes['captions']:,} captions, "
        yield (
            f"  {language}: {captions}{sizes['tokens']:,} tokens, "
            f"a vocabulary of {sizes['vocabulary']:,}"
        )
    yield f"Directions: {', '.join(summary['directions'])}"
    image_count = "count not recorded" if summary["images"] is None else f"{summary['images']:,}"
    yield f"Images: {image_count}, with features from {summary['backbone'] or 'a file'}"
    yield f"Evidence: {metadata.describe_evidence()}"
    if metadata.scores:
        yield from ["Scores:", *format_score_table(metadata.scores)]
    else:
        yield "Scores: not recorded. Run emt evaluate on parallel text."
