"""Generated blocks of Markdown pages."""

import re
from collections.abc import Sequence

from emt_model.errors import UserError


def format_markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Return a table whose first column is aligned left and the others right, without padding."""
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def replace_marked_block(page: str, marker: str, text: str) -> str:
    """Return `page` with `text` between the comments `<!-- marker -->` and `<!-- end -->`.

    >>> replace_marked_block("a <!-- x -->old<!-- end --> b", "x", "new")
    'a <!-- x -->\\nnew\\n<!-- end --> b'
    """
    pattern = re.compile(f"<!-- {re.escape(marker)} -->(?:(?!<!--).)*<!-- end -->", re.DOTALL)
    if not pattern.search(page):
        raise UserError(f"The page has no block from <!-- {marker} --> to <!-- end --> to replace.")
    return pattern.sub(lambda _: f"<!-- {marker} -->\n{text}\n<!-- end -->", page)
