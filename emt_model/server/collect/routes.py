"""The page and the JSON API of `emt collect`."""

import sys
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from emt_model.data.caption_rows import MAX_CAPTION_CHARACTERS
from emt_model.server.access import build_key_check, check_same_origin
from emt_model.server.application import STATIC_DIRECTORY, create_application
from emt_model.server.collect.collection import Collection

MAX_BODY_BYTES = 16_384
"""Fits the longest caption, even at 12 bytes for each character that JSON escapes."""
IMAGE_HEADERS = {"Cache-Control": "private, max-age=600"}


class TaskRequest(BaseModel):
    speaker: Annotated[str, Field(pattern=r"^[A-Za-z0-9]{1,32}$")]
    """A random ID that the browser keeps."""


class SkipRequest(TaskRequest):
    image_id: str


class CaptionRequest(SkipRequest):
    caption: str


def create_collect_application(
    collection: Collection, key: str, instructions: str | None = None
) -> FastAPI:
    """Return the application. `instructions` replaces the page's English instructions."""
    router = APIRouter(dependencies=[Depends(build_key_check(key))])
    write_checks = [Depends(check_same_origin)]

    def get_image_name(image_id: str) -> str:
        if image_id not in collection.catalog.name_by_id:
            raise HTTPException(HTTPStatus.NOT_FOUND, "There is no such image. Reload the page.")
        return collection.catalog.name_by_id[image_id]

    @router.get("/")
    def get_page() -> Response:
        return FileResponse(STATIC_DIRECTORY / "collect.html")

    @router.get("/images/{image_id}")
    def get_image(image_id: str) -> Response:
        if (content := collection.render_image(get_image_name(image_id))) is None:
            raise HTTPException(HTTPStatus.NOT_FOUND, "The image cannot be read.")
        return Response(content, headers=IMAGE_HEADERS, media_type="image/jpeg")

    @router.post("/api/task", dependencies=write_checks)
    def assign_task(request: TaskRequest) -> dict[str, Any]:
        return {
            "language": collection.language,
            "instructions": instructions,
            "max_characters": MAX_CAPTION_CHARACTERS,
            "task": collection.assign_task(request.speaker),
            "progress": collection.get_progress(request.speaker),
        }

    @router.post("/api/skip", dependencies=write_checks)
    def skip_image(request: SkipRequest) -> dict[str, Any]:
        collection.skip_image(request.speaker, get_image_name(request.image_id))
        return assign_task(request)

    @router.post("/api/captions", dependencies=write_checks)
    def save_caption(request: CaptionRequest) -> dict[str, Any]:
        image = get_image_name(request.image_id)
        try:
            collection.save_caption(request.speaker, image, request.caption)
        except OSError as error:
            print(f"error: a caption was not saved: {error}", file=sys.stderr)
            raise HTTPException(
                HTTPStatus.SERVICE_UNAVAILABLE,
                "The caption was not saved. Tell the person who sent the link, then try again.",
            ) from error
        return assign_task(request)

    application = create_application(MAX_BODY_BYTES)
    application.include_router(router)
    return application
