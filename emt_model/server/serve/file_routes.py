"""LibreTranslate's routes for files, and the column names of an uploaded table."""

from http import HTTPStatus
from pathlib import PurePosixPath
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, HTTPException, Request, Response, UploadFile
from pydantic import BaseModel, BeforeValidator

from emt_model.server.access import check_same_origin
from emt_model.server.serve.document_jobs import DocumentJob, DocumentRunner, read_document
from emt_model.server.serve.file_store import FileStore, StoredFile
from emt_model.server.serve.parameters import DirectionParameters, read_parameters
from emt_model.server.serve.service import TranslationService

TRANSLATE_FILE_PATH, COLUMNS_PATH = "/translate_file", "/api/columns"


class UploadParameters(BaseModel):
    file: UploadFile


class FileParameters(UploadParameters, DirectionParameters):
    column: Annotated[
        list[str], BeforeValidator(lambda value: value if isinstance(value, list) else [value])
    ] = []


def create_file_router(service: TranslationService) -> APIRouter:
    router, translator = APIRouter(), service.translator
    runner, store = DocumentRunner(service), FileStore()
    upload_checks = [Depends(check_same_origin)]  # An upload can evict another user's file.

    @router.post(TRANSLATE_FILE_PATH, dependencies=upload_checks)
    async def translate_file(request: Request) -> dict[str, str]:
        parameters = await read_parameters(request, FileParameters)
        target = translator.resolve_language(parameters.target)
        document = await read_document(parameters.file, parameters.column)

        def translate_document(job: DocumentJob) -> bytes:
            if parameters.detects_source:
                return job.translate_file(document, job.detect_direction(document, target))
            direction = translator.resolve_direction(parameters.source, target)
            return job.translate_file(document, direction)

        content = await runner.run_job(request, translate_document)
        path = PurePosixPath(document.file_name)
        file_id = store.add_file(StoredFile(f"{path.stem}.{target}{path.suffix}", content))
        return {"translatedFileUrl": str(request.url_for("download_file", file_id=file_id))}

    @router.post(COLUMNS_PATH, dependencies=upload_checks)
    async def list_columns(request: Request) -> list[str]:
        document = await read_document((await read_parameters(request, UploadParameters)).file)
        return await runner.run_job(request, lambda job: job.list_columns(document))

    @router.get("/download_file/{file_id}")
    async def download_file(file_id: str) -> Response:
        if (file := store.get_file(file_id)) is None:
            raise HTTPException(HTTPStatus.NOT_FOUND, "The file has expired. Translate it again.")
        disposition = f"attachment; filename*=UTF-8''{quote(file.name, safe='')}"
        return Response(
            file.content,
            headers={"Content-Disposition": disposition},
            media_type="application/octet-stream",
        )

    return router
