import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import toy
from hypothesis import settings
from projects import ROOT

from emt_model import UserError
from emt_model.systems.model import save_model

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

# A shell's background job ignores SIGINT, and so would the subprocesses that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def isolated_cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("EMT_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def mirror_directory():
    """The mirror of the real corpora. The test is skipped if there is none."""
    directory = Path(__file__).parents[2] / "shared" / "data"
    if not directory.is_dir():
        pytest.skip("there is no mirror of the real data")
    return directory


@pytest.fixture(scope="session")
def backbone():
    from emt_model.vision.backbone import Backbone

    try:
        return Backbone("resnet50.tv_in1k", 64)
    except UserError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def get_model_directory(tmp_path_factory):
    """A function that returns the directory of a saved toy model, given the system's name."""
    models_directory = tmp_path_factory.mktemp("models")

    def save_model_once(name):
        model_directory = models_directory / name
        if not model_directory.exists():
            save_model(toy.get_trained_model(name), model_directory)
        return model_directory

    return save_model_once


@pytest.fixture(scope="session")
def unpacked_wheel(tmp_path_factory):
    """The directory into which a freshly built wheel is unpacked."""
    site_directory = tmp_path_factory.getbasetemp() / "site"
    build_command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel"]
    subprocess.run(
        [*build_command, "--directory", site_directory], cwd=ROOT, check=True, capture_output=True
    )
    with zipfile.ZipFile(next(site_directory.glob("*.whl"))) as wheel:
        package_names = {name.split("/")[0] for name in wheel.namelist() if "dist-info" not in name}
        assert package_names == {"emt_model"}
        wheel.extractall(site_directory)
    return site_directory
