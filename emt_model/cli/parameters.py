"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ModelDirectory = Annotated[
    Path, Argument(metavar="MODEL", help="A model directory such as models/roundtrip, or its .zip.")
]
InputPaths = Annotated[
    list[Path] | None,
    Argument(metavar="FILES", help="The input files. Standard input by default."),
]
OutputPath = Annotated[
    Path | None, Option("--output", "-o", help="Write to this file. - is standard output.")
]
SourceFilter = Annotated[str | None, Option("--from", help="Only this source language.")]
TargetFilter = Annotated[str | None, Option("--to", help="Only this target language.")]
BeamSize = Annotated[
    int | None, Option(help="The beam size of the search. The model's own by default.")
]
GlossaryPaths = Annotated[
    list[Path] | None,
    Option("--glossary", help="A table of terms. May be repeated, and a later file wins."),
]


def list_model_files(model_path: Path) -> list[Path]:
    """Return the files of a model directory, or the .zip file `model_path`."""
    return [model_path, *model_path.glob("*")]
