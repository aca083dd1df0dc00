"""The `emt collect` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from emt_model.server.collect.collection import Collection

MAX_CAPTIONS_PER_IMAGE = 100


def collect(
    image_source: Annotated[
        Path, Argument(metavar="IMAGES", help="A directory, zip or tar archive of images.")
    ],
    language: Annotated[str, Option("--lang", help="The language that the speakers write.")],
    output_path: Annotated[
        Path, Option("--output", "-o", help="The CSV file to create or continue.")
    ] = Path("captions.csv"),
    reference_paths: Annotated[
        list[Path] | None,
        Option("--reference", help="Captions in another language, whose images come first."),
    ] = None,
    captions_per_image: Annotated[
        int, Option(min=1, max=MAX_CAPTIONS_PER_IMAGE, help="Each is by a different speaker.")
    ] = 1,
    instructions: Annotated[
        str | None, Option(help="Text that replaces the page's English instructions.")
    ] = None,
    host: Annotated[
        str, Option(help="The address to listen on. 0.0.0.0 admits the local network.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 selects a free port.")] = 8000,
) -> None:
    """Serve a web page on which speakers caption images."""
    from emt_model.data.captions import read_captions
    from emt_model.data.report import ValidationReport
    from emt_model.server import runner
    from emt_model.server.access import get_sidecar_path, load_or_create_key
    from emt_model.server.collect.caption_file import open_caption_file
    from emt_model.server.collect.collection import Collection
    from emt_model.server.collect.image_catalog import ImageCatalog
    from emt_model.server.collect.routes import create_collect_application
    from emt_model.server.links import print_links
    from emt_model.text.languages import normalize_language_code

    language, report = normalize_language_code(language), ValidationReport()
    references = read_captions(reference_paths or [], report, image_directory=image_source)
    report.raise_on_errors()
    catalog = ImageCatalog(image_source)
    with runner.open_listener(host, port) as listener, open_caption_file(output_path) as file:
        collection = Collection(catalog, file, language, references, captions_per_image)
        if references and not collection.reference_image_count:
            message = f"--reference has no caption in another language for {image_source}."
            typer.echo(f"warning: {message}", err=True)
        key = load_or_create_key(get_sidecar_path(output_path, "key"))
        typer.echo(_format_progress(collection, output_path))
        print_links(runner.list_urls(listener, key), runner.is_loopback(listener))
        if not runner.is_loopback(listener):
            typer.echo("Anyone with the link can see the images and add captions.")
        runner.run_server(create_collect_application(collection, key, instructions), listener)
        typer.echo(_format_progress(collection, output_path))


def _format_progress(collection: "Collection", output_path: Path) -> str:
    progress = collection.get_progress()
    return (
        f"{output_path}: {progress['saved_count']:,} of {progress['target_count']:,} captions in "
        f"{collection.language}. {collection.reference_image_count:,} images have captions in "
        "another language."
    )
