"""The example system of docs/extending.md, added to a copy of the library as a user would."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from emt_model import Translator, UserError
from emt_model.systems.neural import NeuralSystem
from emt_model.training.settings import Seq2SeqSettings

ROOT = Path(__file__).parents[1]
TRAINING_SCRIPT = """
import sys
from pathlib import Path
sys.path[1:1] = sys.argv[1:]
import toy
from emt_model.systems.model import save_model
toy.SETTINGS["bag"] = {"epochs": 8, "lr": 0.02, "hidden": 32, "beams": [2]}
save_model(toy.get_trained_model("bag"), Path("model"))
"""


def test_documented_system_trains_and_translates_only_inside_its_project(tmp_path):
    manual = (ROOT / "docs/extending.md").read_text("utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    (registry_line,) = re.findall(r"^\+(.*\n)", manual, re.MULTILINE)
    systems_directory = shutil.copytree(ROOT / "emt_model", tmp_path / "emt_model") / "systems"
    (systems_directory / "bag.py").write_text(example)
    registry_path = systems_directory / "__init__.py"
    registry_path.write_text(
        registry_path.read_text().replace("\nSYSTEMS = {\n", f"\nSYSTEMS = {{\n{registry_line}")
    )

    def run_python(*arguments, text=""):
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, input=text, encoding="utf-8")

    run_python("-c", TRAINING_SCRIPT, ROOT, ROOT / "tests")
    arguments = "-m", "emt_model", "translate", "model", "--from", "en", "--to", "de"
    assert "Kreise" in run_python(*arguments, text="Two big red circles are on the left.\n")
    with pytest.raises(UserError, match=r"system 'bag'.*python -m emt_model"):
        Translator.load(tmp_path / "model")


@pytest.mark.parametrize("hook", ["lessons", "supervised", "usable", "pictures", "obstacle"])
def test_subclass_with_a_removed_hook_fails_at_definition(hook):
    with pytest.raises(UserError, match=f"defines {hook}, which is no longer a hook"):
        type("OldSystem", (NeuralSystem,), {hook: None})


def test_neural_system_without_training_phases_cannot_be_instantiated():
    system_class = type("IncompleteSystem", (NeuralSystem,), {"encode": None})
    with pytest.raises(TypeError, match="build_training_phases"):
        system_class(Seq2SeqSettings(), {}, 0)
