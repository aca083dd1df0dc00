"""Run a stage, and run it again if one of its inputs changed meanwhile.

DVC hashes a stage's dependencies after the stage has run. An edit during the run would therefore
be recorded as the input of outputs that were computed without it.
"""

import os
import runpy
import sys

from emt_model.errors import UserError, format_suggestion
from pipeline.support import digests

MAX_ATTEMPTS = 3
"""Ends the run if another program writes to an input continuously."""
ATTEMPT_VARIABLE = "EMT_STAGE_ATTEMPT"
"""The environment variable that passes the attempt number to the next process."""


def run_stage(arguments: list[str]) -> None:
    """Run the module of the stage `arguments[0]`, with the other `arguments`."""
    stage_name, stage_names = (arguments or [""])[0], digests.read_stages()
    if stage_name not in stage_names:
        suggestion = format_suggestion(stage_name, stage_names)
        raise UserError(f"dvc.yaml has no stage {stage_name!r}. {suggestion}")
    digests_before = digests.compute_source_digests(stage_name)
    digests_before |= digests.read_input_digests(stage_name)
    sys.argv = list(arguments)
    runpy.run_module(f"pipeline.{stage_name}", run_name="__main__", alter_sys=True)
    digests_after = digests.compute_source_digests(stage_name)
    digests_after |= digests.update_input_digests(stage_name)
    if changes := digests_before.items() ^ digests_after.items():
        _restart_stage(arguments, changed_path=min(changes)[0])


def _restart_stage(arguments: list[str], changed_path: str) -> None:
    """Replace this process with a new run of the stage, which imports the current code."""
    message = f"{changed_path} changed while {' '.join(arguments)} ran"
    attempt = int(os.environ.get(ATTEMPT_VARIABLE, 1))
    if attempt >= MAX_ATTEMPTS:
        raise UserError(f"{message}, in {attempt} attempts. Run again when it no longer changes.")
    print(f"{message}, so the stage runs again.", flush=True)
    os.environ[ATTEMPT_VARIABLE] = str(attempt + 1)
    os.execv(sys.executable, [sys.executable, "-m", "pipeline", *arguments])
