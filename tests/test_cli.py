import csv
import os
import pty
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
import toy
from PIL import Image
from typer.testing import CliRunner

from emt_model import UserError
from emt_model.cli import DISTRIBUTION_NAME, app
from emt_model.cli.project import create_project
from emt_model.cli.streams import MAX_LINE_BYTES, open_line_writer, read_line_blocks
from emt_model.data.corpus import Corpus
from emt_model.storage.schema import VisionConfig
from emt_model.systems.model import save_model
from emt_model.systems.model_training import train_model

EMT_PATH = Path(sys.executable).with_name("emt")
EN_DE_OPTIONS = "--from", "en", "--to", "de"
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def run_emt(*arguments, stdin_text=""):
    return subprocess.run([EMT_PATH, *arguments], input=stdin_text.encode(), capture_output=True)


def test_cli_import_loads_no_numerical_library():
    code = "import sys, emt_model.cli; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "numpy", "pandas", "pydantic"} & set(modules)


def test_translate_writes_one_line_per_input_line(get_model_directory):
    text = "\ufeffA red circle.\r\n\nA\u2028red\x0bcircle.\nA blue star."
    result = run_emt(
        "translate", get_model_directory("aligned_nmt"), *EN_DE_OPTIONS, stdin_text=text
    )
    assert result.stdout == b"Ein roter Kreis.\n\nEin roter Kreis.\nEin blauer Stern.\n"
    assert result.stderr == b""


@pytest.fixture
def invoke_translate(get_model_directory, tmp_path, monkeypatch):
    """A function that runs `emt translate` in this process, with `tmp_path` as its directory."""
    monkeypatch.chdir(tmp_path)

    def invoke_command(*arguments, stdin_text="", name="aligned_nmt"):
        command = ["translate", str(get_model_directory(name)), *EN_DE_OPTIONS, *arguments]
        return CliRunner().invoke(app, command, input=stdin_text, catch_exceptions=False)

    return invoke_command


def test_version_is_printed():
    assert CliRunner().invoke(app, ["--version"]).stdout == f"emt {version(DISTRIBUTION_NAME)}\n"


@pytest.mark.parametrize("output_name", ["in.txt", "link.txt"])
def test_output_cannot_replace_an_input(output_name, invoke_translate):
    Path("in.txt").write_text("A red circle.\n")
    Path("link.txt").symlink_to("in.txt")
    with pytest.raises(UserError, match="is also an input"):
        invoke_translate("in.txt", "-o", output_name)
    assert Path("in.txt").read_text() == "A red circle.\n"


def test_output_keeps_its_mode_and_is_refused_if_read_only(invoke_translate):
    (path := Path("out.txt")).touch(0o600)
    invoke_translate("-o", "out.txt", stdin_text="A red circle.")
    assert path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o400)
    with pytest.raises(UserError, match="read-only"):
        invoke_translate("-o", "out.txt", stdin_text="A blue star.")
    assert path.read_text() == "Ein roter Kreis.\n"


def test_concurrent_writers_do_not_share_a_temporary_file(tmp_path):
    with open_line_writer(tmp_path / "out.txt") as write_first:
        write_first(["first"])
        with open_line_writer(tmp_path / "out.txt") as write_second:
            write_second(["second"])
    assert (tmp_path / "out.txt").read_text() == "first\n"


def test_dash_selects_standard_output_and_cr_ends_a_line(invoke_translate):
    result = invoke_translate(
        "-o", "-", "--beam-size=3", stdin_text="A red circle.\rA blue star.\r"
    )
    assert result.stdout == "Ein roter Kreis.\nEin blauer Stern.\n"
    assert not Path("-").exists()


def test_ambiguous_number_is_reported_on_standard_error(invoke_translate):
    result = invoke_translate(stdin_text="\nA red circle 4,25.")
    assert "4,25" in result.stdout
    assert result.stderr.startswith("warning: line 2: the number 4,25 was copied")


@pytest.mark.parametrize(
    ("image_list", "message"), [("\n\na.png\n", "more images"), ("\n", "has 1")]
)
def test_image_list_must_match_the_input(image_list, message, invoke_translate):
    Path("images.txt").write_text(image_list)
    with pytest.raises(UserError, match=message):
        invoke_translate(
            "--pictures=images.txt",
            "-o",
            "out.txt",
            stdin_text="A star.\nA star.",
            name="osu_image",
        )
    assert not Path("out.txt").exists()


def test_document_format_follows_the_extension(invoke_translate):
    Path("in.csv").write_text("id,text\nstar,A red circle.\n")
    result = invoke_translate("in.csv", "--column", "text")
    assert result.stdout.splitlines()[1].startswith("star,")
    assert "Ein roter Kreis." in result.stdout
    Path("in.md").write_text("```\nA red circle.\n```\n")
    assert "A red circle." in invoke_translate("in.md").stdout
    assert "Ein roter Kreis." in invoke_translate("in.md", "--format", "text").stdout
    with pytest.raises(UserError, match="--format text"):
        invoke_translate("in.md", "--n-best=2")


@pytest.mark.parametrize("buffer_size", [1, 2, 3, 64])
def test_line_breaks_are_found_across_blocks(buffer_size, tmp_path, monkeypatch):
    monkeypatch.setattr("emt_model.cli.streams.READ_BUFFER_BYTES", buffer_size)
    (tmp_path / "in.txt").write_bytes("ä\r\n\r\nb\r\rc\n\nd".encode())
    lines = [line for block in read_line_blocks([tmp_path / "in.txt"]) for line in block]
    assert lines == ["ä", "", "b", "", "c", "", "d"]


def test_n_best_output_has_line_numbers_and_descending_scores(invoke_translate):
    result = invoke_translate("--n-best=3", "--tokenized", stdin_text="A red circle.\n\n")
    rows = [line.split("\t") for line in result.stdout.splitlines()]
    assert [row[0] for row in rows] == ["1", "1", "1", "2"]
    assert rows[0][2] == "ein roter kreis ."
    assert float(rows[0][1]) > float(rows[1][1]) > float(rows[2][1])


def test_output_is_flushed_per_line_and_a_broken_pipe_is_silent():
    with subprocess.Popen([EMT_PATH, "tokenize", "--lang", "de"], bufsize=0, **PIPES) as process:
        process.stdin.write(b"Ein Hund.\n")
        assert process.stdout.readline() == b"ein hund .\n"
        process.stdout.close()
        process.stdin.write(b"Zwei Hunde.\n")
        assert process.stderr.read() == b""
        assert process.wait() == 0


def test_prompt_is_printed_when_stdin_is_a_terminal():
    controller_fd, terminal_fd = pty.openpty()
    os.write(controller_fd, b"Ein Hund.\n\x04")
    result = subprocess.run(
        [EMT_PATH, "tokenize", "--lang", "de"], stdin=terminal_fd, capture_output=True
    )
    assert result.stdout == b"ein hund .\n"
    assert b"de> " in result.stderr


def test_user_error_is_printed_as_one_line(get_model_directory):
    result = run_emt("translate", get_model_directory("lexicon"), "--from", "en", "--to", "xx")
    assert (result.returncode, result.stderr) == (
        1,
        b"error: This model supports en, de, not xx.\n",
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"ok\n\xe4\n", "line 2 is not UTF-8"),
        (b"ok\n" + b"x" * 2 * MAX_LINE_BYTES, "line 2 is longer"),
    ],
    ids=["encoding", "length"],
)
def test_invalid_line_is_reported_with_its_number(content, message, tmp_path):
    (tmp_path / "in.txt").write_bytes(content)
    with pytest.raises(UserError, match=message):
        list(read_line_blocks([tmp_path / "in.txt"]))


def test_large_file_is_read_in_blocks_of_complete_lines(tmp_path):
    lines = [f"größe {number}" for number in range(100_000)]
    (tmp_path / "in.txt").write_text("\n".join(lines), "utf-8")
    blocks = list(read_line_blocks([tmp_path / "in.txt"]))
    assert len(blocks) > 1
    assert [line for block in blocks for line in block] == lines


def test_dictionary_export_escapes_spreadsheet_formulas(tmp_path):
    corpus = toy.build_corpus()
    for captions in corpus.train.values():
        for tokens in captions.tokens[::2]:
            tokens.append("=sum(a)")
    save_model(train_model("lexicon", toy.build_settings("lexicon"), corpus), tmp_path / "model")
    run_emt("dictionary", tmp_path / "model", "--from", "en", "-o", tmp_path / "words.csv")
    rows = list(csv.DictReader((tmp_path / "words.csv").read_text("utf-8-sig").splitlines()))
    entries = {(row["word"], row["translation"]) for row in rows}
    assert {("two", "zwei"), ("'=sum(a)", "'=sum(a)")} <= entries
    assert all(row["from"] == "en" and 0 < float(row["confidence"]) <= 1 for row in rows)


def test_describe_prints_a_caption_per_language(backbone, tmp_path):
    corpus = toy.build_corpus()
    corpus = Corpus(corpus.train, corpus.val, corpus.features.repeat(1, 103)[:, :2048])
    model = train_model("agents", toy.build_settings("agents", epochs=1), corpus)
    model.vision = VisionConfig(backbone="resnet50.tv_in1k", image_size=backbone.crop_size)
    save_model(model, tmp_path / "model")
    Image.new("RGB", (80, 50), "red").save(tmp_path / "red.png")
    lines = (
        run_emt("describe", tmp_path / "model", tmp_path / "red.png").stdout.decode().splitlines()
    )
    assert [line.split("\t")[0] for line in lines] == ["en", "de"]
    assert all(line.split("\t")[1][0].isupper() for line in lines)


def test_init_never_overwrites_existing_files(tmp_path):
    (tmp_path / ".gitignore").write_text("existing")
    (tmp_path / "params.yaml").write_text("existing")
    with pytest.raises(UserError, match=r"already contains a different params\.yaml"):
        create_project(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == [".gitignore", "params.yaml"]

    (tmp_path / "params.yaml").rename(tmp_path / "notes.txt")
    create_project(tmp_path)
    assert (tmp_path / ".gitignore").read_text() == "existing"
    status = subprocess.check_output(["git", "status", "--short"], cwd=tmp_path, text=True)
    assert status.splitlines() == ["?? .gitignore", "?? notes.txt"]
