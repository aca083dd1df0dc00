"""Validation of the sentences and images that are passed to `Translator`."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from emt_model.errors import UserError

if TYPE_CHECKING:
    from emt_model.systems.model import Model


def validate_sentences(sentences: Iterable[str]) -> list[str]:
    """Return `sentences` as a list. Raise `UserError` unless it is an iterable of strings."""
    if isinstance(sentences, str | bytes) or not isinstance(sentences, Iterable):
        raise UserError(f"sentences must be a list of strings, not {type(sentences).__name__}.")
    lines = list(sentences)
    for index, line in enumerate(lines):
        if not isinstance(line, str):
            raise UserError(f"sentences[{index}] must be a string, not {type(line).__name__}.")
    return lines


def validate_images(model: "Model", image_paths: Sequence[object] | None, lines: list[str]) -> None:
    """Raise `UserError` unless `image_paths` satisfies the system's image requirement."""
    requirement = model.system.image_requirement
    if requirement == "ignored" and image_paths is not None:
        raise UserError(f"{model.name} does not accept images (--pictures).")
    if image_paths is not None and len(image_paths) != len(lines):
        raise UserError(
            f"pictures has {len(image_paths)} entries, but sentences has {len(lines)}; "
            "the lengths must be equal."
        )
    paths = image_paths or [None] * len(lines)
    if requirement == "required" and any(
        line.strip() and not path for path, line in zip(paths, lines, strict=True)
    ):
        raise UserError(f"{model.name} requires an image for each sentence (--pictures).")
