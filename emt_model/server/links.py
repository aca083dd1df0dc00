"""The start-up message of the commands that run a server."""

import sys

import typer

QR_BORDER_MODULES = 2


def print_links(urls: list[str], is_loopback: bool) -> None:
    """Print `urls`, with QR codes if they reach beyond loopback and the output is a terminal."""
    import segno

    for url in urls:
        if not is_loopback and sys.stdout.isatty():
            segno.make_qr(url).terminal(compact=True, border=QR_BORDER_MODULES)
        typer.echo(f"Open {url}")
    if is_loopback:
        typer.echo("Only this computer can open it. For phones, add --host 0.0.0.0.")
    typer.echo("Ctrl-C stops the server.")
