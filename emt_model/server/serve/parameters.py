"""The parameters of LibreTranslate's routes, from the query string and a JSON or form body."""

from typing import Annotated, Any, Literal

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, BeforeValidator, Field, ValidationError
from pydantic_core import from_json
from starlette.datastructures import ImmutableMultiDict

from emt_model.errors import UserError
from emt_model.server.serve.limits import MAX_BODY_BYTES, MAX_REQUEST_CHARACTERS, MAX_TEXT_COUNT

AUTO_LANGUAGE = "auto"

type LanguageCode = Annotated[str, Field(min_length=1)]


class TextParameters(BaseModel):
    q: Any
    """A string or a list of strings."""

    def get_texts(self) -> list[str]:
        """Return `q` as a list. Raise `UserError` if it is empty, not text, or over a limit."""
        texts = self.q if isinstance(self.q, list) else [self.q]
        if not self.q or not all(isinstance(text, str) for text in texts):
            raise UserError("q must be a nonempty string or a nonempty list of strings.")
        if len(texts) > MAX_TEXT_COUNT:
            raise UserError(f"q has {len(texts):,} texts; the limit is {MAX_TEXT_COUNT:,}.")
        if (length := sum(map(len, texts))) > MAX_REQUEST_CHARACTERS:
            raise UserError(
                f"q has {length:,} characters; the limit is {MAX_REQUEST_CHARACTERS:,}."
            )
        return texts


class DirectionParameters(BaseModel):
    source: LanguageCode
    target: LanguageCode

    @property
    def detects_source(self) -> bool:
        return self.source.lower() == AUTO_LANGUAGE


class TranslateParameters(TextParameters, DirectionParameters):
    format: Annotated[
        Literal["text", "html"], BeforeValidator(lambda value: str(value or "text").lower())
    ] = "text"
    alternatives: Annotated[int, Field(ge=0), BeforeValidator(lambda value: value or 0)] = 0


async def read_parameters[Model: BaseModel](request: Request, model_class: type[Model]) -> Model:
    """Return the validated parameters. The body overrides the query string."""
    if request.headers.get("Content-Type", "").lower().startswith("application/json"):
        try:
            fields = from_json(await request.body() or b"{}")
        except ValueError as error:
            raise UserError(f"The body is not valid JSON: {error}.") from error
        if not isinstance(fields, dict):
            raise UserError("The body must be a JSON object.")
    else:
        form = await request.form(max_files=1, max_part_size=MAX_BODY_BYTES)
        fields = _convert_to_dict(form)
    try:
        return model_class.model_validate(_convert_to_dict(request.query_params) | fields)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error


def _convert_to_dict(fields: ImmutableMultiDict[str, Any]) -> dict[str, Any]:
    """Return the value of each field, or the list of its values if it is repeated."""
    values_by_name: dict[str, list[Any]] = {}
    for name, value in fields.multi_items():
        values_by_name.setdefault(name, []).append(value)
    return {
        name: values if len(values) > 1 else values[0] for name, values in values_by_name.items()
    }
