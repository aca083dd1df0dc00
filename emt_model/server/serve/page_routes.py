"""The page of `emt serve`, and the JSON routes that only it uses."""

import asyncio
import sys
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from pydantic import StringConstraints

from emt_model.data.glossary_file import MAX_CORRECTION_CHARACTERS
from emt_model.errors import UserError
from emt_model.inference.documents.formats import FORMATS
from emt_model.inference.results import DetailedTranslation
from emt_model.server.access import build_key_check, check_same_origin
from emt_model.server.application import STATIC_DIRECTORY
from emt_model.server.serve import limits
from emt_model.server.serve.parameters import DirectionParameters
from emt_model.server.serve.service import TranslationService

PAGE_N_BEST = 4
MAX_SUGGESTION_COUNT = 6

type Term = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_CORRECTION_CHARACTERS),
]


class TypedText(DirectionParameters):
    text: Annotated[str, StringConstraints(min_length=1)]


class TermQuery(DirectionParameters):
    term: Term


class Correction(TermQuery):
    translation: Term


def create_page_router(service: TranslationService, key: str | None) -> APIRouter:
    """Return the routes. A correction needs `key`, unless that is None."""
    router, resolve_direction = APIRouter(), service.translator.resolve_direction

    def check_key(request: Request) -> None:
        if key is not None:
            build_key_check(key)(request)

    @router.get("/")
    async def get_page() -> Response:
        return FileResponse(STATIC_DIRECTORY / "serve.html")

    @router.get("/api/settings")
    async def get_settings(request: Request) -> dict[str, Any]:
        try:
            check_key(request)
            can_correct = True
        except HTTPException:
            can_correct = False
        return {
            "can_correct": can_correct,
            "max_upload_bytes": limits.MAX_UPLOAD_BYTES,
            "formats": [
                {"extensions": entry.extensions, "has_columns": entry.has_columns}
                for entry in FORMATS.values()
            ],
        }

    @router.post("/api/translate")
    async def translate_typed_text(body: TypedText) -> Response:
        if len(body.text) > limits.MAX_TYPED_CHARACTERS:
            raise UserError(
                f"The text has {len(body.text):,} characters; the limit is "
                f"{limits.MAX_TYPED_CHARACTERS:,}. Translate it as a document."
            )
        direction = resolve_direction(body.source, body.target)
        future = service.submit_translation([body.text], direction, PAGE_N_BEST)
        [translations] = await asyncio.wrap_future(future)
        return JSONResponse([_format_translation(translation) for translation in translations])

    @router.post("/api/suggestions")
    async def list_suggestions(body: TermQuery) -> list[str]:
        direction = resolve_direction(body.source, body.target)
        return (await service.list_word_translations(body.term, direction))[:MAX_SUGGESTION_COUNT]

    @router.post("/api/corrections", dependencies=[Depends(check_same_origin), Depends(check_key)])
    def save_correction(body: Correction) -> dict[str, str]:
        direction = resolve_direction(body.source, body.target)
        try:
            service.save_correction(direction, body.term, body.translation)
        except OSError as error:
            print(f"error: a correction was not saved: {error}", file=sys.stderr)
            raise HTTPException(
                HTTPStatus.SERVICE_UNAVAILABLE,
                f"The correction was not saved: {error.strerror or error}.",
            ) from error
        return {"term": body.term, "translation": body.translation}

    return router


def _format_translation(translation: DetailedTranslation) -> dict[str, Any]:
    """Return `translation` as JSON, with its alignment. Spans count code points."""
    words = [{"span": word.span, "source_span": word.source_span} for word in translation.words]
    return {**translation.to_json(), "words": words}
