"""`emt init`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument


def init(project_directory: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Create a git and DVC project for training."""
    from emt_model.cli.project import create_project

    typer.echo(create_project(project_directory))
