import base64
import subprocess

import pandas as pd
from PIL import Image

from emt_model.files import write_json
from emt_model.vision.feature_store import compute_digest
from pipeline.report.figures import draw_search_chart
from pipeline.report.results import Results
from pipeline.report.thumbnails import build_thumbnails
from pipeline.support import paths
from pipeline.tables.experiments import load_results
from pipeline.tables.render import format_markdown
from pipeline.tables.spec import Table


def test_every_printed_score_has_its_sentence_count():
    scores = {"bleu": 20, "sentences": 1200, "bleu_pictured": 25, "pictured_sentences": 300}
    table = Results({"agents": {"en-de": {"scores": scores}}}, []).format_table()
    assert table.splitlines()[-2].split() == [
        "en-de",
        "agents",
        "20.00",
        "25.00",
        "(n=300)",
        "1,200",
    ]


def test_thumbnail_has_no_jpeg_comment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths.GENERATED_DIRECTORY.mkdir(parents=True)
    Image.new("RGB", (200, 200)).save(
        path := paths.GENERATED_DIRECTORY / "1.jpg", comment="private"
    )
    row = {"image": "1", "source": "$generated", "path": path.name}
    pd.DataFrame([row | {"digest": compute_digest(path.read_bytes())}]).to_parquet(
        paths.IMAGES_FILE
    )
    thumbnail = base64.b64decode(build_thumbnails({"1"})["1"].partition(",")[2])
    assert b"private" in path.read_bytes()
    assert b"private" not in thumbnail


def test_search_trials_of_release_0_1_are_drawn(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trials = [
        {"search": {"width": width, "reward": reward, "normalize": 0}, "bleu": 9, "length_ratio": 1}
        for width in (1, 5)
        for reward in (0, 0.5)
    ]
    write_json(tmp_path / "metrics/systems/osu_text/en-de.json", {"examples": {"trials": trials}})
    assert b"reward 0.5" in draw_search_chart(load_results("osu_text")["en-de"])


def test_table_shows_faithfulness_where_an_experiment_has_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = Table(
        params={"corpus": "scenes"},
        columns={"EN-DE": ["en-de"]},
        rows={"Old": {"system": "agents"}, "New": {"system": "lexicon"}},
    )
    faithfulness = {"content_recall": 61.25, "content_precision": 70}
    scores = {
        "agents": {"en-de": {"bleu": 5, "sentences": 200}},
        "lexicon": {"en-de": {"bleu": 9, "sentences": 150} | faithfulness},
    }
    write_json(tmp_path / "metrics/scores.json", scores)
    commands = ["init", "add .", "-c user.name=test -c user.email= commit --message Results"]
    for row in table.rows.values():
        commands.append(f"update-ref refs/exps/00/0/{table.list_runs(row)[0].name} HEAD")
    for command in commands:
        subprocess.run(["git", *command.split()], check=True, capture_output=True)
    assert format_markdown(table).splitlines()[2:] == [
        "| Old | 5.00 |  |",
        "| New | 9.00 | 61.2 / 70.0 |",
        "",
        "Test sizes. EN-DE: 200 (New: 150).",
    ]
