"""`emt evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from emt_model.cli.parameters import (
    BeamSize,
    GlossaryPaths,
    ModelDirectory,
    SourceFilter,
    TargetFilter,
)
from emt_model.cli.score_table import format_score_table
from emt_model.cli.streams import open_line_writer
from emt_model.errors import UserError


def evaluate(
    model_path: ModelDirectory,
    input_paths: Annotated[
        list[Path],
        Argument(
            metavar="FILES",
            help="Tables with a column for each language, or line-aligned files such as a.en a.de.",
        ),
    ],
    source: SourceFilter = None,
    target: TargetFilter = None,
    glossary_paths: GlossaryPaths = None,
    beam_size: BeamSize = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score a model on parallel text."""
    from emt_model.data.parallel import read_parallel_sets
    from emt_model.data.report import SUSPICIOUS_INPUT, ValidationReport
    from emt_model.data.sentence_keys import build_sentence_key
    from emt_model.inference.parallel_scores import list_sentence_pairs, score_sentence_pairs
    from emt_model.inference.translator import Translator

    translator = Translator.load(model_path)
    model, report = translator.model, ValidationReport()
    if model.system.image_requirement == "required":
        raise UserError(f"{model.name} requires images, so it cannot be scored on text alone.")
    directions = translator.select_directions(source, target)
    glossary = translator.load_glossary(glossary_paths)
    tasks = [
        (name, pairs, direction)
        for name, columns in read_parallel_sets(input_paths, translator.languages, report).items()
        for direction in directions
        if (pairs := list_sentence_pairs(columns, direction))
    ]
    for name, pairs, direction in tasks:
        given_keys = {
            build_sentence_key(sentence)
            for columns in model.sentence_pairs
            for sentence, _ in list_sentence_pairs(columns, direction)
        }
        if count := sum(build_sentence_key(sentence) in given_keys for sentence, _ in pairs):
            report.warnings[SUSPICIOUS_INPUT].append(
                f"{name}, {direction}: the model was given the translations of {count:,} of the "
                f"{len(pairs):,} sentences, which inflates the scores."
            )
    report.raise_on_errors()
    if not tasks:
        raise UserError(f"The files have no sentence pair for {', '.join(map(str, directions))}.")
    records = [score_sentence_pairs(translator, *task, glossary, beam_size) for task in tasks]
    evidence = model.metadata.describe_evidence()
    if glossary:
        evidence += f"; {len(glossary):,} entries from --glossary"
    with open_line_writer(None) as write_lines:
        if as_json:
            scores = [record.model_dump() for record in records]
            write_lines([json.dumps({"evidence": evidence, "scores": scores}, ensure_ascii=False)])
        else:
            write_lines([*format_score_table(records), "", f"Evidence: {evidence}"])
