"""Moves, failures and dropped systems through DVC, on unpaired captions with precomputed features.

The tests share one project, and run in order.
"""

import os
import re
import shutil
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
import toy
from projects import SHORT_TRAINING, Project, parse_executed_stages

from emt_model import Translator
from pipeline.corpora.scenes.grammars import GRAMMARS


@pytest.fixture(scope="module")
def project(unpacked_wheel, tmp_path_factory):
    directory = tmp_path_factory.mktemp("unpaired")
    np.savez(
        directory / "features.npz", **{str(index): toy.FEATURES[index] for index in range(200)}
    )
    rows = [
        (index, language, GRAMMARS[language](toy.SCENES[index]))
        for index, language in enumerate(["en", "fr"] * 100)
    ]
    toy.write_table(directory / "captions.csv", rows)
    project = Project(
        directory,
        systems=["aligned_nmt", "roundtrip"],
        data={"captions": "../captions.csv", "features": "../features.npz"},
        train=SHORT_TRAINING,
    )
    project.output = project.run_command("dvc", "repro")
    return project


def test_corpus_without_parallel_rows_skips_supervised_system(project):
    assert "aligned_nmt is skipped, because" in project.output
    assert list(project.read_scores()) == ["roundtrip"]
    scores = project.read_scores()["roundtrip"]["en-fr"]
    assert {"round_trip_bleu", "reference_free_score"} <= set(scores)
    assert "bleu" not in scores


def test_copied_project_follows_its_own_data_despite_empty_run_cache(project, tmp_path):
    shutil.copytree(project.parent_directory, tmp_path / "copy", symlinks=True)
    command = "dvc", "--cd", tmp_path / "copy/project", "repro", "prepare"
    assert parse_executed_stages(project.run_command(*command)) == {"plan"}
    captions_path = tmp_path / "copy/captions.csv"
    captions_path.write_text(captions_path.read_text("utf-8").replace("red", "ruby"), "utf-8")
    for path in (tmp_path / "copy/project/.dvc/cache/runs").glob("*/*/*"):
        path.unlink()  # the state in which kill -9 can leave DVC
    (tmp_path / "copy/project/dvc.lock").unlink()
    assert "prepare" in parse_executed_stages(project.run_command(*command))


def test_failed_training_keeps_the_last_good_model(project):
    project.update_params(train=SHORT_TRAINING | {"lr": 1e30})
    output = project.run_failing_command("dvc", "repro")
    assert re.search(r"^error: .*`emt translate models/roundtrip`", output, re.MULTILINE)
    assert Translator.load(project.path / "models/roundtrip").translate(["A star."], "en", "fr")
    assert (project.path / "metrics/report.html").exists()


def test_interrupted_training_prints_one_line(project):
    project.update_params(train={"epochs": 1000, "patience": 1000})
    project.run_command("python", "-m", "pipeline", "plan")
    process = project.start_command("python", "-u", "-m", "pipeline", "train", "roundtrip")
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    output, _ = process.communicate()
    assert process.returncode == 130
    assert output.endswith("Interrupted.\n")
    assert "Traceback" not in output


def test_dropped_system_is_reported_as_stale_and_kept(project):
    project.update_params(systems=["aligned_nmt"], train=SHORT_TRAINING)
    output = project.run_command("dvc", "repro")
    assert "train@aligned_nmt" not in parse_executed_stages(output)
    message = "Stale: models/roundtrip and metrics/systems/roundtrip"
    assert message in output
    assert message in (project.path / "metrics/report.html").read_text("utf-8")
    assert (project.path / "models/roundtrip/config.json").exists()


def test_unactivated_environment_prints_what_to_do(project, tmp_path):
    project.run_command("python", "-m", "venv", "--without-pip", tmp_path / "empty")
    dvc_path = Path(sys.executable).with_name("dvc")
    search_path = f"{tmp_path / 'empty/bin'}:{os.defpath}"
    output = project.run_failing_command(dvc_path, "repro", PATH=search_path)
    assert "Activate the environment" in output


def test_new_project_has_a_readme_and_can_track_data(project):
    assert "dvc repro" in project.run_command("git", "show", "HEAD:README.md")
    (project.path / "data/photos").mkdir()
    (project.path / "data/photos/1.jpg").write_bytes(b"content")
    project.run_command("dvc", "add", "data/photos")
    project.run_command("git", "add", "data/photos.dvc")
