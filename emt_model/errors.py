"""Errors that are reported to the user without a traceback."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

INTERRUPTED_EXIT_STATUS = 130
"""The shell's convention for a process that SIGINT ended."""


class UserError(ValueError):
    """The input is invalid. The message states the location and the cause."""


@contextmanager
def handle_user_errors() -> Iterator[None]:
    """Exit with an error message and no traceback on `UserError`, `OSError` or Ctrl-C."""
    try:
        yield
    except UserError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        location = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {location}{error.strerror or error}")
    except KeyboardInterrupt:
        line_break = "\n" if sys.stderr.isatty() else ""  # after ^C or a progress bar
        print(f"{line_break}Interrupted.", file=sys.stderr)
        sys.exit(INTERRUPTED_EXIT_STATUS)


def format_suggestion(name: str, valid_names: Iterable[str]) -> str:
    """Return a sentence that suggests the closest match to `name`, or lists `valid_names`.

    >>> format_suggestion("agent", ["agents", "lexicon"])
    "Did you mean 'agents'?"
    """
    sorted_names = sorted(valid_names)
    if close_matches := get_close_matches(name, sorted_names, n=1):
        return f"Did you mean {close_matches[0]!r}?"
    return f"Choose from: {', '.join(sorted_names)}."
