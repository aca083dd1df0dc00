"""A project created from the wheel, in which tests run DVC."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

ROOT = Path(__file__).parents[1]
SHORT_TRAINING = {"epochs": 1, "epoch_steps": 3}


class Project:
    """The output of `emt init` in `parent_directory`/project, with `params` as its params.yaml."""

    def __init__(self, parent_directory, **params):
        self.parent_directory, self.path = parent_directory, parent_directory / "project"
        self.env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        self.env |= {
            f"GIT_{role}_{field}": "test"
            for role in ("AUTHOR", "COMMITTER")
            for field in ("NAME", "EMAIL")
        }
        self.env.pop("EMT_CACHE", None)
        self.path.mkdir()
        script = "from emt_model.cli import main; main()"
        self.run_command("python", "-c", script, "init", ".", use_wheel=True)
        YAML().dump({"corpus": "own", "seed": 0} | params, self.path / "params.yaml")

    def run_command(self, *command, use_wheel=False):
        """Run `command`, assert that it succeeds, and return its standard output."""
        wheel_directory = self.parent_directory.parent / "site"
        env = self.env | ({"PYTHONPATH": str(wheel_directory)} if use_wheel else {})
        process = subprocess.run(command, cwd=self.path, env=env, capture_output=True, text=True)
        assert process.returncode == 0, process.stdout + process.stderr
        return process.stdout

    def run_failing_command(self, *command, **env):
        """Run `command`, assert that it fails without a traceback, and return all its output."""
        process = self.start_command(*command, **env)
        output, _ = process.communicate()
        assert process.returncode != 0, output
        assert "Traceback" not in output, output
        return output

    def update_params(self, **params):
        """Replace the given top-level keys of params.yaml."""
        YAML().dump(
            dict(YAML().load(self.path / "params.yaml")) | params, self.path / "params.yaml"
        )

    def start_command(self, *command, **env):
        """Start `command` with the additional variables `env`, and return its process."""
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.path, env=self.env | env, **streams)

    def read_scores(self, name="scores"):
        return json.loads((self.path / f"metrics/{name}.json").read_text())


def parse_executed_stages(dvc_output):
    return set(re.findall(r"Running stage '(.+)'", dvc_output))
