"""LibreTranslate's routes for text."""

import asyncio
from collections import defaultdict
from typing import Any

from babel import Locale, UnknownLocaleError
from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from emt_model.errors import UserError
from emt_model.server.serve.document_jobs import DocumentJob
from emt_model.server.serve.limits import MAX_ALTERNATIVE_COUNT
from emt_model.server.serve.parameters import TextParameters, TranslateParameters, read_parameters
from emt_model.server.serve.service import LanguageRanking, TranslationService


def get_language_name(code: str) -> str:
    """Return the English name of the language `code`, or `code` if CLDR has none.

    >>> get_language_name("pt-BR"), get_language_name("qaa")
    ('Portuguese (Brazil)', 'qaa')
    """
    try:
        return Locale.parse(code, sep="-").english_name or code
    except (UnknownLocaleError, ValueError):
        return Locale("en").languages.get(code, code)


def create_text_router(service: TranslationService) -> APIRouter:
    router, translator = APIRouter(), service.translator
    languages = [
        {
            "code": code,
            "name": get_language_name(code),
            "targets": [target for source, target in service.directions if source == code],
        }
        for code in translator.languages
    ]

    async def detect_languages(texts: list[str]) -> list[LanguageRanking]:
        return await asyncio.wrap_future(service.submit_detection(texts))

    async def translate_texts(
        request: Request, parameters: TranslateParameters, texts: list[str], source: str
    ) -> list[list[str]]:
        """Return the n-best list of each of `texts`."""
        if source == translator.resolve_language(parameters.target):
            return [[text] for text in texts]
        direction = translator.resolve_direction(source, parameters.target)
        if parameters.format == "html":
            return await DocumentJob(service).run(
                request, lambda job: [[job.translate_html(text, direction)] for text in texts]
            )
        n_best = 1 + min(parameters.alternatives, MAX_ALTERNATIVE_COUNT)
        results = await asyncio.wrap_future(service.submit_translation(texts, direction, n_best))
        return [[translation.text for translation in translations] for translations in results]

    @router.post("/translate")
    async def translate_text(request: Request) -> Response:
        parameters = await read_parameters(request, TranslateParameters)
        texts = parameters.get_texts()
        reply: dict[str, list[Any]] = {}
        if parameters.detects_source:
            detections = [ranking[0] for ranking in await detect_languages(texts)]
            reply["detectedLanguage"] = [_format_detection(*item) for item in detections]
            sources = [language for language, _ in detections]
        else:
            sources = [translator.resolve_language(parameters.source)] * len(texts)
        texts_by_source = defaultdict(list)
        for text, source in zip(texts, sources, strict=True):
            texts_by_source[source].append(text)
        results_by_source = {
            source: iter(await translate_texts(request, parameters, source_texts, source))
            for source, source_texts in texts_by_source.items()
        }
        n_best_lists = [next(results_by_source[source]) for source in sources]
        reply["translatedText"] = [n_best[0] for n_best in n_best_lists]
        if parameters.alternatives:
            reply["alternatives"] = [n_best[1:] for n_best in n_best_lists]
        if isinstance(parameters.q, list):
            return JSONResponse(reply)
        return JSONResponse({name: values[0] for name, values in reply.items()})

    @router.post("/detect")
    async def detect_language(request: Request) -> Response:
        parameters = await read_parameters(request, TextParameters)
        if not isinstance(parameters.q, str):
            raise UserError("q must be a string.")
        [ranking] = await detect_languages(parameters.get_texts())
        return JSONResponse([_format_detection(*item) for item in ranking])

    @router.get("/languages")
    async def list_languages() -> Response:
        return JSONResponse(languages)

    return router


def _format_detection(language: str, confidence: float) -> dict[str, Any]:
    return {"language": language, "confidence": round(100 * confidence, 1)}
