import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
import toy
from typer.testing import CliRunner

from emt_model import Translator, UserError
from emt_model.cli import app
from emt_model.data.glossary import Glossary
from emt_model.data.glossary_table import GlossaryTable
from emt_model.storage import model_archive
from emt_model.storage.schema import ModelMetadata, ScoreRecord
from emt_model.systems.model import save_model

FORMAT_1_DIRECTORY = Path(__file__).parent / "stored" / "format-1" / "roundtrip"


def invoke_emt(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture(scope="module")
def model_directory(tmp_path_factory):
    score = ScoreRecord(test_set="val", direction="en-de", sentence_count=9, values={"bleu": 21.34})
    model = replace(
        toy.get_trained_model("lexicon"),
        metadata=ModelMetadata(
            caption_counts={"en": 1200}, evidence={"sentence_pairs": 1}, scores=[score]
        ),
        glossary=Glossary((GlossaryTable({"en": ["oval"], "de": ["Ellipse"]}),)),
        sentence_pairs=[{"en": ["Thank you."], "de": ["Danke."]}],
    )
    save_model(model, directory := tmp_path_factory.mktemp("shared") / "model")
    return directory


def write_archive(path, model_directory, *prefixes):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/model/._config.json", b"\0")
        for prefix in prefixes:
            for file_path in model_directory.iterdir():
                archive.writestr(prefix + file_path.name, file_path.read_bytes())
    return path


@pytest.mark.parametrize("prefix", ["", "model/", "my project\\models\\modèle\\", "../"])
def test_model_loads_from_an_archive_with_its_given_translations(prefix, model_directory, tmp_path):
    path = write_archive(tmp_path / "model.zip", model_directory, prefix)
    translations = Translator.load(path).translate(["Thank you.", "oval"], "en", "de")
    assert translations == ["Danke.", "Ellipse"]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("prefixes", "message"), [((), "holds no model"), (("a/", "b/"), "holds 2 models")]
)
def test_archive_needs_exactly_one_model(prefixes, message, model_directory, tmp_path):
    with pytest.raises(UserError, match=message):
        Translator.load(write_archive(tmp_path / "model.zip", model_directory, *prefixes))


def test_truncated_or_oversized_archive_is_refused(model_directory, tmp_path, monkeypatch):
    path = write_archive(tmp_path / "model.zip", model_directory, "")
    monkeypatch.setattr(model_archive, "MAX_ARCHIVED_WEIGHTS_BYTES", 100)
    with pytest.raises(UserError, match="above the limit of 100"):
        Translator.load(path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(UserError, match=r"not a model directory or a readable \.zip"):
        Translator.load(path)


def test_damaged_member_is_named_by_the_archive(model_directory, tmp_path):
    directory = shutil.copytree(model_directory, tmp_path / "copy")
    (directory / "translations.json").write_text("{}")
    with pytest.raises(UserError, match=r"model\.zip/translations\.json is missing or damaged"):
        Translator.load(write_archive(tmp_path / "model.zip", directory, ""))


def test_info_prints_the_metadata(model_directory):
    text = invoke_emt("info", model_directory).stdout
    assert "en: 1,200 captions" in text
    assert "Evidence: 1 sentence pairs" in text
    assert text.splitlines()[-1].split() == ["val", "en-de", "9", "21.3"]
    summary = json.loads(invoke_emt("info", model_directory, "--json").stdout)
    assert summary["scores"][0]["values"] == {"bleu": 21.34}


def test_info_describes_format_1_without_importing_torch():
    code = (
        "import sys; from emt_model.cli import app; "
        "app(sys.argv[1:], standalone_mode=False); assert 'torch' not in sys.modules"
    )
    command = [sys.executable, "-c", code, "info", FORMAT_1_DIRECTORY]
    text = subprocess.check_output(command, text=True)
    assert "System: roundtrip (format 1)\nLanguages: en, de\n" in text


def test_evaluate_scores_negations_into_english(model_directory, tmp_path):
    rows = [("No red stars.", "Keine roten Sterne."), ("No blue stars.", "Zwei blaue Sterne.")]
    path = toy.write_table(tmp_path / "table.csv", rows, ("en", "de"))
    result = invoke_emt("evaluate", model_directory, path, "--json")
    values = {score["direction"]: score["values"] for score in json.loads(result.stdout)["scores"]}
    assert values["de-en"]["negation_recall"] == 50
    assert "negation_recall" not in values["en-de"]


def test_evaluate_scores_tables_and_aligned_files_alike(model_directory, tmp_path):
    sources = ["Two blue stars and two red circles.", "Thank you."]
    references = Translator.load(model_directory).translate(sources, "en", "de")
    rows = [*zip(sources, references, strict=True), ("No reference.", "")]
    paths = [toy.write_table(tmp_path / "table.csv", rows, ("en", "de"))]
    for language, lines in ("en", sources), ("de", references):
        paths.append(tmp_path / f"lines.{language}")
        paths[-1].write_text("\n".join(lines), "utf-8")
    result = invoke_emt("evaluate", model_directory, *paths, "--from", "en", "--json")
    scores = json.loads(result.stdout)["scores"]
    assert [(s["test_set"], s["sentence_count"]) for s in scores] == [("table", 2), ("lines", 2)]
    expected = dict.fromkeys(["bleu", "chrf", "content_recall", "content_precision"], 100)
    assert [score["values"] for score in scores] == [expected, expected]
    assert "was given the translations of 1 of the 2 sentences" in result.stderr
    text = invoke_emt("evaluate", model_directory, paths[0]).stdout
    assert "de-en" in text
    assert text.endswith("Evidence: 1 sentence pairs\n")
