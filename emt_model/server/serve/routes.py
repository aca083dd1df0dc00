"""The application of `emt serve`."""

from collections.abc import Iterable

from fastapi import FastAPI

from emt_model.server.access import HostCheckMiddleware
from emt_model.server.application import create_application
from emt_model.server.serve.file_routes import COLUMNS_PATH, TRANSLATE_FILE_PATH, create_file_router
from emt_model.server.serve.limits import MAX_BODY_BYTES, MAX_FORM_OVERHEAD_BYTES, MAX_UPLOAD_BYTES
from emt_model.server.serve.page_routes import create_page_router
from emt_model.server.serve.service import TranslationService
from emt_model.server.serve.text_routes import create_text_router


def create_serve_application(
    service: TranslationService, key: str | None = None, host_names: Iterable[str] = ()
) -> FastAPI:
    """Return the application.

    A correction needs `key`, unless that is None. `host_names` are accepted in the Host header,
    besides localhost and IP addresses.
    """
    upload_limits = dict.fromkeys(
        (TRANSLATE_FILE_PATH, COLUMNS_PATH), MAX_UPLOAD_BYTES + MAX_FORM_OVERHEAD_BYTES
    )
    application = create_application(MAX_BODY_BYTES, upload_limits)
    application.add_middleware(HostCheckMiddleware, host_names)
    application.include_router(create_text_router(service))
    application.include_router(create_file_router(service))
    application.include_router(create_page_router(service, key))
    return application
