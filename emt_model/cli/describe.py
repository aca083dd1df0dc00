"""`emt describe`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from emt_model.cli.parameters import ModelDirectory
from emt_model.cli.streams import open_line_writer


def describe(
    model_directory: ModelDirectory,
    image_paths: Annotated[list[Path], Argument(metavar="IMAGES", help="Image files.")],
    language: Annotated[
        str | None, Option("--lang", help="The caption language. All languages by default.")
    ] = None,
) -> None:
    """Caption images with an agents model."""
    from emt_model.inference.translator import Translator

    translator = Translator.load(model_directory)
    languages = [language] if language else translator.languages
    captions_by_language = [translator.describe(image_paths, code) for code in languages]
    with open_line_writer(None) as write_lines:
        for captions in zip(*captions_by_language, strict=True):
            write_lines(
                captions if language else map("\t".join, zip(languages, captions, strict=True))
            )
