"""The entry point of every stage in dvc.yaml: python -m pipeline STAGE [SYSTEM]

Without an activated environment, any Python 3 may execute this file, so it imports the project's
modules only after checking for their dependencies.
"""

import sys
from importlib.util import find_spec

REQUIRED_PACKAGES = "dvc", "sacrebleu", "subword_nmt", "torch"
"""Enough to distinguish the project's environment from another one."""

if __name__ == "__main__":
    if missing_packages := [name for name in REQUIRED_PACKAGES if not find_spec(name)]:
        sys.exit(
            f"error: {sys.executable} has no {missing_packages[0]}. Activate the environment in "
            "which emergent-translation is installed (source ENV/bin/activate), and run again."
        )

    from emt_model.errors import handle_user_errors

    with handle_user_errors():
        from pipeline.support.runner import run_stage

        run_stage(sys.argv[1:])
