"""Rewrite the table of defaults: python -m pipeline.config.defaults [docs/parameters.md]"""

from pathlib import Path
from typing import Annotated, Any

import typer

from emt_model.errors import handle_user_errors
from emt_model.files import write_text
from emt_model.systems import SYSTEMS, WORD_SYSTEMS, get_system_class
from emt_model.training.settings import SETTING_SECTIONS
from pipeline.config.params import SETTINGS_SECTION_NAMES
from pipeline.tables.markdown import format_markdown_table, replace_marked_block

BLOCK_MARKER = "defaults"


def format_defaults_table() -> str:
    """Return a row for each setting and a column for each system, from the settings classes."""
    defaults_by_system = {
        name: get_system_class(name).settings_class().model_dump(exclude={"seed"})
        for name in SYSTEMS | WORD_SYSTEMS
    }
    columns = {name: defaults for name, defaults in defaults_by_system.items() if defaults}
    keys = sorted({key for defaults in columns.values() for key in defaults})
    rows = [
        [
            f"`{section}.{key}`",
            *(_format_value(values[key]) if key in values else "" for values in columns.values()),
        ]
        for section in SETTINGS_SECTION_NAMES
        for key in keys
        if SETTING_SECTIONS.get(key, "model") == section
    ]
    return format_markdown_table(["Key", *(f"`{name}`" for name in columns)], rows)


def _format_value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_format_value, value))}]"
    if isinstance(value, float):
        return f"{value:g}"
    return "auto" if value is None else str(value).lower()


def update_page(page_path: Annotated[Path, typer.Argument()] = Path("docs/parameters.md")) -> None:
    """Replace the block between <!-- defaults --> and <!-- end --> in PAGE_PATH."""
    page = page_path.read_text("utf-8")
    write_text(page_path, replace_marked_block(page, BLOCK_MARKER, format_defaults_table()))


if __name__ == "__main__":
    with handle_user_errors():
        typer.run(update_page)
