"""Read YAML files into pydantic models, with one-line errors."""

import reprlib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from emt_model.errors import UserError, format_suggestion

MAX_YAML_BYTES = 2 * 10**6
"""Room for the longest permitted list of files."""
MAX_REPORTED_ERRORS = 10
"""A list of invalid items would otherwise produce a line for each."""


class Section(BaseModel):
    """A YAML mapping that rejects unknown keys with a suggestion. A null selects the default."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def reject_unknown_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        reject_unknown_names("key", values, cls.model_fields)
        return {key: value for key, value in values.items() if value is not None}


def read_yaml(path: Path) -> Any:
    """Parse `path` as YAML 1.2, in which `no`, the code of Norwegian, is a string."""
    if path.stat().st_size > MAX_YAML_BYTES:
        raise UserError(f"{path} is larger than {MAX_YAML_BYTES // 10**6} MB.")
    try:
        return YAML(typ="safe").load(path)
    except (YAMLError, ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error


def validate_values[ModelT: BaseModel](
    model_class: type[ModelT], values: Any, key_names: Mapping[str, str] = {}
) -> ModelT:
    """Return `values` as a `model_class`, or raise a `UserError` with one line per invalid key.

    `key_names` maps a key of `values` to its full name in params.yaml, if that differs.
    """
    try:
        return model_class.model_validate(values)
    except ValidationError as error:
        lines = []
        for detail in error.errors()[:MAX_REPORTED_ERRORS]:
            key, *subkeys = map(str, detail["loc"] or [""])
            name = ".".join([key_names.get(key, key), *subkeys])
            if detail["type"] == "value_error":
                lines.append(str(detail["ctx"]["error"]))
            elif detail["type"] == "missing":
                lines.append(f"{name} is required.")
            else:
                lines.append(f"{name} is {reprlib.repr(detail['input'])}. {detail['msg']}.")
        raise UserError("\n".join(f"params.yaml: {line}" for line in lines)) from error


def reject_unknown_names(category: str, names: Iterable[str], valid_names: Collection[str]) -> None:
    """Raise `UserError` for the first of `names` that is not among `valid_names`."""
    for name in names:
        if name not in valid_names:
            suggestion = format_suggestion(str(name), valid_names)
            raise UserError(f"There is no {category} {reprlib.repr(name)}. {suggestion}")
