"""Keep text in a CSV cell from running as a spreadsheet formula. The escape is reversible."""

import re

_FORMULA_START = r"'*[=+\-@＝＋－＠]"


def escape_formula(text: str) -> str:
    """Return `text` with a leading apostrophe if it starts like a formula, or like an escaped one.

    >>> escape_formula("=1+1"), escape_formula("'=1+1"), escape_formula("'s morgens")
    ("'=1+1", "''=1+1", "'s morgens")
    """
    return f"'{text}" if re.match(_FORMULA_START, text) else text


def unescape_formula(cell: str) -> str:
    """Return the text that `escape_formula` turned into `cell`."""
    return cell[1:] if re.match(f"'{_FORMULA_START}", cell) else cell
