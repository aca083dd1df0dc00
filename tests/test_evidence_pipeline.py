"""The evidence keys of params.yaml, from the files to the model and the report."""

import importlib
import json
from pathlib import Path

import numpy as np
import pytest
import toy
from ruamel.yaml import YAML

from emt_model import Translator, UserError
from emt_model.data import monolingual
from emt_model.data.report import ValidationReport
from emt_model.systems.model import load_model
from pipeline.corpora.scenes.grammars import GRAMMARS
from pipeline.support import paths

LANGUAGES = "en", "de"
DATA_STAGES = "plan", "download", "prepare", "split", "tokenize", "testsets", "evidence"
CAPTIONS = {"captions": "captions.csv", "features": "features.npz"}
GREETING = "Good morning, neighbour.", "Guten Morgen, Nachbar."


@pytest.fixture(autouse=True)
def project_directory(tmp_path, monkeypatch):
    """A directory with 200 captioned scenes, of which the last 20 are the test set."""
    monkeypatch.chdir(tmp_path)
    np.savez("features.npz", **{str(index): toy.FEATURES[index] for index in range(200)})
    rows = [
        (index, language, describe_scene(index)[position], "test" if index >= 180 else "")
        for index in range(200)
        for position, language in enumerate(LANGUAGES)
    ]
    toy.write_table(Path("captions.csv"), rows, ("image", "lang", "caption", "split"))


def describe_scene(index):
    return [GRAMMARS[language](toy.SCENES[index]) for language in LANGUAGES]


def write_pairs(name, rows):
    return str(toy.write_table(Path(name), rows, LANGUAGES))


def run_stage(name, *arguments):
    importlib.import_module(f"pipeline.{name}").main(*arguments)


def run_data_stages(data, systems=("lexicon", "nearest_neighbor")):
    params = {"corpus": "own", "languages": list(LANGUAGES), "systems": list(systems), "data": data}
    YAML().dump(params, Path("params.yaml"))
    for name in DATA_STAGES:
        run_stage(name)


def run_pipeline(data, systems=("lexicon", "nearest_neighbor")):
    """Run every stage in this process, and return the scores from English to German."""
    run_data_stages(data, systems)
    run_stage("features")
    for system_name in systems:
        for name in ("train", "tune", "evaluate.__main__"):
            run_stage(name, system_name)
    run_stage("report.__main__")
    scores = json.loads(Path("metrics/scores.json").read_text())
    return {name: by_direction["en-de"] for name, by_direction in scores.items()}


def test_evidence_reaches_model_and_scores_without_held_out_sentences(capsys):
    test_pair, extra_test_pair = describe_scene(190), ("Where is the well?", "Wo ist der Brunnen?")
    Path("news.en.txt").write_text(f"{test_pair[0].upper()}\n\nPrices rose.\nwhere is the well\n")
    data = {
        "parallel": write_pairs("pairs.csv", [GREETING, GREETING, (test_pair[0], "Anders.")]),
        "glossary": write_pairs("terms.csv", [("walrus", "Walross"), extra_test_pair]),
        "monolingual": "news.en.txt",
        "tests": write_pairs("questions.csv", [extra_test_pair]),
    }
    scores, output = run_pipeline(CAPTIONS | data), capsys.readouterr().out

    model = load_model(Path("models/lexicon"))
    counts = {"sentence_pairs": 1, "glossary_entries": 1, "monolingual_sentences": 1}
    assert model.metadata.evidence == counts | {"shared_images": 162}
    assert [record.direction for record in model.metadata.scores] == ["en-de", "de-en"]
    assert len(model.glossary) == 1
    translator = Translator.load("models/lexicon")
    assert translator.translate([GREETING[0]], "en", "de") == [GREETING[1]]
    assert "Walross" in translator.translate(["A walrus."], "en", "de")[0]

    assert scores["lexicon"]["evidence_shared_images"] == 162
    assert not [name for name in scores["nearest_neighbor"] if name.startswith("evidence")]
    assert scores["lexicon"]["adequacy"] > 90
    assert "lexicon used 162 en captions, 162 de captions, 162 images" in output
    assert "nearest_neighbor used 81 en captions" in output
    for text in (output, Path("metrics/report.html").read_text("utf-8")):
        assert "Evidence of lexicon: 162 shared images, 1 sentence pair" in text
        assert "Evidence of nearest_neighbor: captioned images only" in text
        assert "It is fit for" in text
        assert "Round-trip" not in text


def test_changed_evidence_invalidates_only_the_systems_that_accept_it():
    digests = {"lexicon": set(), "nearest_neighbor": set()}
    for translation in ("Walross", "Robbe"):
        run_data_stages(
            CAPTIONS | {"glossary": write_pairs("terms.csv", [("walrus", translation)])}
        )
        for name, values in digests.items():
            values.add((paths.EVIDENCE_DIGESTS_DIRECTORY / name).read_text())
    assert list(map(len, digests.values())) == [2, 1]


@pytest.mark.parametrize(("disjoint", "expected_count"), [(True, None), (False, 162)])
def test_paired_rows_are_evidence_unless_disjoint(disjoint, expected_count):
    rows = [(index, *describe_scene(index)) for index in range(200)]
    toy.write_table(Path("captions.csv"), rows, ("image", *LANGUAGES))
    scores = run_pipeline(CAPTIONS | {"disjoint": disjoint}, ["lexicon"])["lexicon"]
    assert scores.get("evidence_sentence_pairs") == expected_count
    assert scores.get("evidence_shared_images") == expected_count


def test_sentence_pairs_alone_train_a_lexicon():
    scores = run_pipeline({"parallel": write_pairs("pairs.csv", map(describe_scene, range(200)))})
    assert list(scores) == ["lexicon"]
    assert scores["lexicon"]["evidence_sentence_pairs"] == 162
    assert scores["lexicon"]["content_recall"] > 50


def test_glossary_and_monolingual_text_train_a_lexicon():
    for position, language in enumerate(LANGUAGES):
        lines = [describe_scene(index)[position] for index in range(position, 400, 2)]
        Path(f"text.{language}").write_text("\n".join(lines), "utf-8")
    terms = write_pairs("terms.csv", [("red", "rot"), ("circle", "Kreis")])
    scores = run_pipeline({"glossary": terms, "monolingual": ["text.en", "text.de"]})
    assert scores["lexicon"]["evidence_glossary_entries"] == 2
    assert Translator.load("models/lexicon").translate(["Circles"], "en", "de")[0][:5] == "Kreis"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("news.txt", "A line.", "must end in its language code"),
        ("news.fr.txt", "Une ligne.", "is named as fr"),
        ("news.en.csv", "text\nA line.", "is a table"),
        ("news.en", "\n \n", "has no sentences"),
    ],
)
def test_invalid_monolingual_file_raises_user_error(name, content, message):
    Path(name).write_text(content)
    with pytest.raises(UserError, match=f"{name} .*{message}|{name} {message}"):
        monolingual.read_monolingual_text([Path(name)], LANGUAGES, ValidationReport())


def test_excess_monolingual_text_is_sampled_and_reported(monkeypatch):
    monkeypatch.setattr(monolingual, "MAX_SENTENCE_COUNT", 2)
    Path("news.en").write_text("\n".join(["a", "b", "x" * 1001, "c", "d"]))
    report = ValidationReport()
    sentences = monolingual.read_monolingual_text([Path("news.en")], LANGUAGES, report)
    assert sentences == {"en": ["a", "c"]}
    assert len(report.warnings["Ignored"]) == 2
