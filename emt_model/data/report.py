"""The errors and warnings found in input files, collected so that one run lists them all."""

import sys
from collections import defaultdict
from dataclasses import dataclass, field
from typing import TextIO

from emt_model.errors import UserError

MAX_MESSAGES_PER_HEADING = 25
"""Keeps a systematic error from flooding the terminal."""
UNREADABLE_ROWS = "Unreadable rows"
IGNORED_INPUT = "Ignored"
INFERRED_VALUES = "Inferred"
SUSPICIOUS_INPUT = "Possible mistakes"

type MessagesByHeading = dict[str, list[str]]


@dataclass
class ValidationReport:
    """Error and warning messages, each grouped by heading. A new heading needs no setup."""

    errors: MessagesByHeading = field(default_factory=lambda: defaultdict(list))
    warnings: MessagesByHeading = field(default_factory=lambda: defaultdict(list))

    def add_row_error(self, location: str, cause: object) -> None:
        self.errors[UNREADABLE_ROWS].append(f"{location}: {cause}")

    def raise_on_errors(self, warning_stream: TextIO | None = None) -> None:
        """Print the warnings, then raise a `UserError` that lists the errors, if there are any.

        `warning_stream` defaults to standard error.
        """
        if warning_text := _format_messages(self.warnings):
            print(warning_text, file=warning_stream or sys.stderr, flush=True)
        if error_count := sum(len(set(messages)) for messages in self.errors.values()):
            noun = "problem" if error_count == 1 else "problems"
            raise UserError(f"The data has {error_count} {noun}.\n{_format_messages(self.errors)}")


def _format_messages(messages_by_heading: MessagesByHeading) -> str:
    lines = []
    for heading, all_messages in messages_by_heading.items():
        if messages := list(dict.fromkeys(all_messages)):
            lines.append(f"{heading} ({len(messages)}):")
            lines += [f"  {message}" for message in messages[:MAX_MESSAGES_PER_HEADING]]
        if len(messages) > MAX_MESSAGES_PER_HEADING:
            lines.append(f"  and {len(messages) - MAX_MESSAGES_PER_HEADING} more")
    return "\n".join(lines)
