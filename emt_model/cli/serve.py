"""The `emt serve` command."""

import gc
import socket
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from emt_model.cli.parameters import ModelDirectory
from emt_model.errors import UserError


def serve(
    model_path: ModelDirectory,
    glossary_paths: Annotated[
        list[Path] | None,
        Option(
            "--glossary",
            help="A glossary to apply. May be repeated. Corrections are saved to the last one, "
            "which is MODEL.glossary.csv by default.",
        ),
    ] = None,
    host: Annotated[
        str, Option(help="The address to listen on. 0.0.0.0 admits the local network.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 selects a free port.")] = 5000,
    allowed_hosts: Annotated[
        list[str] | None,
        Option("--allow-host", help="A host name by which clients reach it. May be repeated."),
    ] = None,
) -> None:
    """Serve a web page and LibreTranslate's API for a model."""
    from emt_model.inference.translator import Translator
    from emt_model.server import runner
    from emt_model.server.access import get_sidecar_path, load_or_create_key
    from emt_model.server.links import print_links
    from emt_model.server.serve.routes import create_serve_application
    from emt_model.server.serve.service import TranslationService

    glossary_paths = glossary_paths or [get_default_glossary_path(model_path)]
    _check_glossary_paths(glossary_paths, model_path)
    with (
        runner.open_listener(host, port) as listener,
        closing(TranslationService(Translator.load(model_path), glossary_paths)) as service,
    ):
        is_loopback, key, host_names = runner.is_loopback(listener), None, allowed_hosts or []
        if host_names or not is_loopback:  # A proxy can forward a network's requests to loopback.
            key = load_or_create_key(get_sidecar_path(glossary_paths[-1], "key"))
        if not is_loopback:
            machine_name = socket.gethostname()
            host_names = [*host_names, machine_name, f"{machine_name.partition('.')[0]}.local"]
        application = create_serve_application(service, key, [host, *host_names])
        service.warm_up()
        gc.freeze()  # A full collection over torch's objects would stall a request.
        typer.echo(f"Corrections are saved to {glossary_paths[-1]}.")
        print_links(runner.list_urls(listener, key), is_loopback)
        if key:
            typer.echo("Anyone who reaches it can translate. Only the link with the key corrects.")
        runner.run_server(application, listener)


def get_default_glossary_path(model_path: Path) -> Path:
    """Return a path beside the model, since training replaces the model's directory."""
    if model_path.name in ("", ".."):
        model_path = model_path.resolve()
    return model_path.parent / f"{model_path.name.removesuffix('.zip')}.glossary.csv"


def _check_glossary_paths(paths: list[Path], model_path: Path) -> None:
    from emt_model.data.glossary_file import DELIMITER_BY_SUFFIX

    *read_only_paths, correction_path = paths
    for path in read_only_paths:
        if not path.exists():
            raise UserError(f"--glossary {path} does not exist.")
    if correction_path.resolve().is_relative_to(model_path.resolve()):
        raise UserError(
            f"--glossary {correction_path} is inside {model_path}, which training replaces. "
            "Choose a path outside it."
        )
    if correction_path.suffix.lower() not in DELIMITER_BY_SUFFIX:
        raise UserError(
            f"Corrections cannot be saved to {correction_path}. Add a last --glossary that ends "
            f"with {' or '.join(DELIMITER_BY_SUFFIX)}."
        )
