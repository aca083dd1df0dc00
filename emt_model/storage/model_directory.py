"""Reading and writing the files of a model directory.

config.json           the format version, the system and its settings, metadata and checksums
text.json             each language's vocabulary, subword segmenter and truecaser
weights.safetensors   the system's parameters and buffers
translations.json     the glossary and sentence pairs, if the model was given any
skipped.txt           instead of the above: why the system was not trained

The readers migrate older formats in memory and never modify the files.
"""

import reprlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from emt_model.errors import UserError
from emt_model.files import compute_sha256, read_json, write_atomically, write_json
from emt_model.storage.migrations import migrate_config, migrate_text_config, migrate_weight_key
from emt_model.storage.schema import FORMAT_VERSION, GivenTranslations, ModelConfig, TextConfig

CONFIG_FILE_NAME = "config.json"
TEXT_FILE_NAME = "text.json"
WEIGHTS_FILE_NAME = "weights.safetensors"
TRANSLATIONS_FILE_NAME = "translations.json"
SKIPPED_FILE_NAME = "skipped.txt"
MODEL_FILE_NAMES = frozenset(
    {CONFIG_FILE_NAME, TEXT_FILE_NAME, WEIGHTS_FILE_NAME, TRANSLATIONS_FILE_NAME, SKIPPED_FILE_NAME}
)


def write_model_directory(
    model_directory: Path,
    config: ModelConfig,
    text_config: TextConfig,
    serialized_weights: bytes,
    given_translations: GivenTranslations,
) -> None:
    """Write a model atomically, with the current format version and its files' checksums."""
    with write_atomically(model_directory) as temporary_directory:
        temporary_directory.mkdir()
        (temporary_directory / TEXT_FILE_NAME).write_text(text_config.model_dump_json(), "utf-8")
        (temporary_directory / WEIGHTS_FILE_NAME).write_bytes(serialized_weights)
        if given_translations != GivenTranslations():
            content = given_translations.model_dump_json()
            (temporary_directory / TRANSLATIONS_FILE_NAME).write_text(content, "utf-8")
        paths = sorted(temporary_directory.iterdir())
        checksums = {path.name: compute_sha256(path) for path in paths}
        config = config.model_copy(update={"format": FORMAT_VERSION, "checksums": checksums})
        write_json(temporary_directory / CONFIG_FILE_NAME, config.model_dump())


def read_config(model_directory: Path) -> ModelConfig:
    """Return the config.json of `model_directory`, migrated to the current schema."""
    if (skipped_path := model_directory / SKIPPED_FILE_NAME).is_file():
        skip_reason = skipped_path.read_text("utf-8").strip()
        raise UserError(f"{model_directory} holds no model: {skip_reason}")
    if not (config_path := model_directory / CONFIG_FILE_NAME).is_file():
        raise UserError(
            f"{model_directory} is not a model directory: it has no {CONFIG_FILE_NAME}."
        )
    with handle_schema_errors(config_path):
        document = read_json(config_path)
        if (format_version := document["format"]) <= FORMAT_VERSION:
            return ModelConfig.model_validate(migrate_config(document, format_version))
    raise UserError(
        f"{model_directory} has format {format_version}, newer than this release reads "
        f"({FORMAT_VERSION}). Upgrade emergent-translation."
    )


def read_text_config(model_directory: Path, config: ModelConfig) -> TextConfig:
    """Return the verified text.json of `model_directory`, migrated to the current schema."""
    text_path = model_directory / TEXT_FILE_NAME
    _verify_checksum(text_path, config)
    with handle_schema_errors(text_path):
        return TextConfig.model_validate(migrate_text_config(read_json(text_path), config.format))


def read_given_translations(model_directory: Path, config: ModelConfig) -> GivenTranslations:
    """Return the verified translations.json of `model_directory`, which is optional."""
    if TRANSLATIONS_FILE_NAME not in config.checksums:
        return GivenTranslations()
    _verify_checksum(path := model_directory / TRANSLATIONS_FILE_NAME, config)
    with handle_schema_errors(path):
        return GivenTranslations.model_validate(read_json(path))


def read_weights[TensorT](
    model_directory: Path, config: ModelConfig, load_file: Callable[[Path], dict[str, TensorT]]
) -> dict[str, TensorT]:
    """Return the verified weights of `model_directory` under their current keys.

    `load_file` is the safetensors loader of the caller's tensor library.
    """
    weights_path = model_directory / WEIGHTS_FILE_NAME
    _verify_checksum(weights_path, config)
    weights = load_file(weights_path)
    return {migrate_weight_key(key, config.format): tensor for key, tensor in weights.items()}


def _verify_checksum(path: Path, config: ModelConfig) -> None:
    if not path.is_file() or compute_sha256(path) != config.checksums.get(path.name):
        raise UserError(f"{path} is missing or damaged. Copy the model again.")


@contextmanager
def handle_schema_errors(path: Path) -> Iterator[None]:
    """Raise `UserError` if the JSON file `path` fails to parse, migrate or validate."""
    try:
        yield
    except ValidationError as error:
        raise UserError(f"{path} {_describe_validation_error(error)}") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise UserError(f"{path} is damaged. Copy the model again.") from error


def _describe_validation_error(error: ValidationError) -> str:
    """Return the cause of `error` as a predicate whose subject is the file."""
    details = error.errors()
    invalid_values = [detail for detail in details if detail["type"] != "extra_forbidden"]
    detail = (invalid_values or details)[0]
    key = ".".join(map(str, detail["loc"]))
    if not invalid_values:
        return (
            f"has the unknown setting {key!r}, so it is from a newer release. "
            "Upgrade emergent-translation."
        )
    if detail["type"] == "missing":
        return f"is damaged: {key!r} is missing. Copy the model again."
    return f"is damaged: {key!r} is {reprlib.repr(detail['input'])}. {detail['msg']}."
