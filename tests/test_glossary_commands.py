import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pyarrow
import pytest
import toy
from pyarrow import parquet
from scripted_translators import attach_dictionary, build_translator
from typer.testing import CliRunner

from emt_model import UserError
from emt_model.cli import app
from emt_model.cli.suggest_terms import PROJECT_CAPTIONS_PATH
from emt_model.data.corpus import Direction
from emt_model.data.glossary import Glossary, read_glossary
from emt_model.inference.term_suggestions import suggest_terms
from emt_model.systems.model import save_model
from emt_model.text.word_contexts import build_word_contexts
from pipeline.support.paths import CAPTIONS_FILE


@pytest.fixture
def invoke_emt(get_model_directory, tmp_path, monkeypatch):
    """A function that runs a command on models/lexicon, with `tmp_path` as its directory."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(get_model_directory("lexicon"), "models/lexicon")

    def invoke_command(command, *arguments, stdin_text=""):
        arguments = [command, "models/lexicon", "--from", "en", "--to", "de", *arguments]
        result = CliRunner().invoke(app, arguments, input=stdin_text, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return invoke_command


def read_rows(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def fill_in_translation(path, word, translation):
    rows = read_rows(path)
    next(row for row in rows if row["word"] == word)["translation"] = translation
    toy.write_table(Path(path), [row.values() for row in rows], list(rows[0]))


def test_edited_export_is_a_glossary(invoke_emt):
    invoke_emt("dictionary", "-o", "words.csv")
    assert not read_glossary([Path("words.csv")], ["en", "de"])
    fill_in_translation("words.csv", "circle", "Ring")
    options = "translate", "--glossary", "words.csv"
    assert invoke_emt(*options, stdin_text="A red circle.").endswith(" Ring.\n")
    Path("a.md").write_text("*circle*\n")
    assert invoke_emt(*options, "a.md") == "*Ring*\n"
    with pytest.raises(UserError, match="is also an input"):
        invoke_emt(*options, "-o", "words.csv")


def test_json_has_one_object_for_each_line(invoke_emt):
    output = invoke_emt("translate", "--json", stdin_text="A red walrus.\n\n")
    first, second = map(json.loads, output.splitlines())
    assert list(first) == ["text", "confidence", "warnings"]
    assert {"word": "walrus", "type": "unknown", "span": [6, 12]} in first["warnings"]
    assert second["text"] == ""
    assert "alternatives" in json.loads(
        invoke_emt("translate", "--json", "--n-best=2", stdin_text="red")
    )


def test_suggestions_rank_content_words_by_frequency_times_uncertainty():
    translator = build_translator(rare_words=[("en", "oven")])
    attach_dictionary(translator, the=[("der", 0.1)], lamp=[("koch", 0.2)], goat=[("ziege", 0.5)])
    suggestions = suggest_terms(translator, [Direction("en", "de")], 3, {}, glossary=Glossary())
    assert [(s.word, s.guess) for s in suggestions] == [
        ("oven", ""),
        ("lamp", "Koch"),
        ("goat", "Ziege"),
    ]


def test_filled_in_suggestions_apply_and_are_not_overwritten_or_repeated(invoke_emt):
    Path("text.txt").write_text("=A red walrus, and a blue walrus.\n" * 500)
    options = "suggest-terms", "--count", "3", "--examples", "text.txt", "-o"
    invoke_emt(*options, "terms.csv")
    assert len(rows := read_rows("terms.csv")) == 3
    assert [rows[0][name] for name in ("word", "translation", "guess", "example")] == [
        *("walrus", "", ""),
        "'=A red walrus, and a blue walrus.",
    ]
    fill_in_translation("terms.csv", "walrus", "Walross")
    assert invoke_emt("translate", "--glossary", "terms.csv", stdin_text="walrus") == "Walross\n"
    with pytest.raises(UserError, match="has translations"):
        invoke_emt(*options, "terms.csv")
    invoke_emt(*options, "next.csv", "--glossary", "terms.csv")
    assert "walrus" not in [row["word"] for row in read_rows("next.csv")]


def test_examples_come_from_the_project_or_else_from_the_model(invoke_emt):
    def get_example():
        invoke_emt("suggest-terms", "-o", "terms.csv")
        return next(row["example"] for row in read_rows("terms.csv") if row["word"] == "circle")

    model = replace(toy.get_trained_model("lexicon"), word_contexts={"en": {"circle": "circle ,"}})
    save_model(model, Path("models/lexicon"))
    assert get_example() == "… circle, …"
    assert PROJECT_CAPTIONS_PATH == CAPTIONS_FILE
    CAPTIONS_FILE.parent.mkdir(parents=True)
    parquet.write_table(pyarrow.table({"lang": ["en"], "caption": ["One circle."]}), CAPTIONS_FILE)
    assert get_example() == "One circle."


def test_word_contexts_hold_no_whole_caption_and_no_phrase_of_one_caption():
    captions = ["a goat eats .", "a goat eats hay .", *["ana feeds a lamb daily ."] * 2]
    assert build_word_contexts([caption.split() for caption in captions]) == {}
