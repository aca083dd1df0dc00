"""Caption tables: dialects, file formats, and the errors for malformed files."""

import gzip
import json

import pandas as pd
import pytest
import toy
from caption_files import RECORDS, ROWS, VALID_CSV, format_json_lines, read_files, read_table
from hypothesis import given
from hypothesis import strategies as st

from emt_model import UserError
from emt_model.data import text_files
from emt_model.data.spreadsheet_cells import escape_formula


@pytest.mark.parametrize(
    "text",
    [
        VALID_CSV,
        VALID_CSV.replace(",", ";"),
        VALID_CSV.replace(",", "\t"),
        VALID_CSV.replace(",", ", "),
        "\ufeff" + VALID_CSV.replace("\n", "\r\n"),
        VALID_CSV.replace("\n", "\r"),
        VALID_CSV.replace("image,lang,caption", " Image,LANG,Caption "),
        VALID_CSV.replace("\n", "\n\n,,\n"),
        VALID_CSV.replace("\n", ",,\n"),
        "My captions, 2nd draft\n\n" + VALID_CSV,
        VALID_CSV.rstrip(),
    ],
)
def test_csv_dialect_variants_give_the_same_rows(text, tmp_path):
    (tmp_path / "a.CSV").write_bytes(text.encode())
    assert read_table(tmp_path / "a.CSV") == (ROWS, [])


@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\n\0"), min_size=1))
def test_csv_round_trip_preserves_any_caption(tmp_path_factory, caption):
    path = toy.write_table(
        tmp_path_factory.mktemp("csv") / "a.csv", [("1", "en", escape_formula(caption))]
    )
    assert read_table(path) == ([("1", "en", caption.strip())], [])


def test_json_lines_parquet_and_tsv_are_read(tmp_path):
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, RECORDS)) + "\n\n")
    pd.DataFrame(RECORDS).rename(columns=str.title).to_parquet(tmp_path / "a.parquet")
    assert read_table(tmp_path / "a.jsonl") == read_table(tmp_path / "a.parquet") == (ROWS, [])
    (tmp_path / "a.tsv").write_text('image\tlang\tcaption\n1\ten\t"Stop" is on a sign\n')
    assert read_table(tmp_path / "a.tsv") == ([("1", "en", '"Stop" is on a sign')], [])


def test_coco_json_takes_its_language_from_the_file_name(tmp_path):
    annotations = [{"image_id": 7, "caption": "Um\ncão"}, {"image_id": 8, "caption": "?"}]
    text = json.dumps({"images": [{"id": 7, "file_name": "7.jpg"}], "annotations": annotations})
    for name in ("captions.pt-BR.json", "captions_val.json"):
        (tmp_path / name).write_text(text)
    rows, (row_error,) = read_table(tmp_path / "captions.pt-BR.json")
    assert rows == [("7.jpg", "pt-BR", "Um\ncão")]
    assert "annotation 2: no image has the id 8" in row_error
    with pytest.raises(UserError, match="has no lang"):
        read_table(tmp_path / "captions_val.json")


def test_real_coco_file_is_read_without_errors(mirror_directory, tmp_path):
    (tmp_path / "en.json").symlink_to(mirror_directory / "samples" / "captions_val2017.json")
    rows, row_errors = read_table(tmp_path / "en.json")
    assert (len(rows), row_errors) == (25_014, [])


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (VALID_CSV.encode("latin-1"), "line 5 is not UTF-8"),
        (b"", "no header"),
        (b"bild,lang,caption\n", "no header with the columns image, lang, caption"),
        (b"image,lang,caption,Caption\n1,en,a,b\n", "duplicate column caption"),
    ],
)
def test_unreadable_table_raises_user_error(content, expected_message, tmp_path):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(UserError, match=expected_message):
        read_table(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("lines", "expected_message"),
    [
        ('1, en, "A dog\n2, en, A cat\n3, en, A 12"\n', "line 2: a quotation mark"),
        ("1,en,A dog, running\n", "line 2: it has more cells"),
        ('1,en,"A dog\n2,en,A cat\n', "line 2: a quotation mark"),
        ('1,en,"A dog\n2,en,A cat\n3,en,A 12"\n', "line 2: a quotation mark"),
        ('1,en,"A dog\n2,en,A 12"\n', "line 2: a quotation mark"),
    ],
)
def test_malformed_row_is_reported_with_its_line_number(lines, expected_message, tmp_path):
    (tmp_path / "a.csv").write_text("image,lang,caption\n" + lines)
    rows, (row_error,) = read_table(tmp_path / "a.csv")
    assert not rows
    assert expected_message in row_error


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv.gz", gzip.compress(VALID_CSV.encode())),
        ("a.json", json.dumps(RECORDS, indent=1)),
        ("a.json", format_json_lines(RECORDS)),
        ("a.csv", VALID_CSV.replace("image,lang,caption", "File Name,Language,Text")),
        ("a.csv", VALID_CSV + "image,lang,caption\n"),
    ],
    ids=["gzip", "json_array", "json_lines", "aliases", "repeated_header"],
)
def test_other_formats_give_the_same_rows(name, content, tmp_path):
    assert [row[:3] for row in read_files(tmp_path, {name: content})[0]] == ROWS


@pytest.mark.parametrize(
    ("name", "content", "expected_message"),
    [
        ("a.csv.gz", gzip.compress(VALID_CSV.encode())[:-9], "truncated or is not a gzip"),
        ("a.xlsx", "plain text", "cannot be read as a workbook"),
        ("a.parquet", "plain text", "not a Parquet file"),
        ("a.csv", VALID_CSV.encode("utf-16-le", "replace")[:40], "NUL character"),
        ("a.csv", "image,caption\n1,A cow.\n", r"no lang column.*a\.en\.csv"),
        ("a.csv", "image,lang,caption\n1,NA,A cow.\n", "line 2: lang is empty"),
        ("a.csv", "image,lang,caption\n1,en,#NAME?\n", "line 2: a cell has the spreadsheet error"),
        ("a.csv", "image,lang,caption,spilt\n1,en,A cow.,2\n", "Did you mean 'split'"),
        ("a.csv", "image,lang,caption,is_test\n1,en,A cow.,1\n", "Did you mean 'split'"),
        ("a.csv", "image,lang,caption,piar\n1,en,A cow.,2\n", "Did you mean 'pair'"),
        ("a.csv", "image,lang,caption,split\n1,en,A cow.,val\n2,en,A h", "line 3: .* truncated"),
        ("a.csv", "image,lang,caption,pair\n1,en,A cow, asleep\n", "line 2: 'asleep' follows"),
        ("a.csv", 'image,en\n1,"A cow\n2,A 12"\n', "line 2: a quotation mark"),
        ("en.jsonl", '{"image": "1", "text": "Hi \\ud83e"}', r"line 1: .* surrogate '\\ud83e'"),
        ("en.jsonl", '{"image": "1", "text": "a", "text": "b"}', "line 1: .* 'text' twice"),
        ("en.jsonl", '{"image": "1", "text": {"a": 1}}', "line 1: .* plain text"),
        ("en.json", "[" * 1_000_000, "nested too deeply"),
        ("a.token.en.txt", "1.jpg#0\tA cow.\nA hen.\n", "line 2: it is not of the form"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_invalid_file_error_names_the_cause(name, content, expected_message, tmp_path):
    with pytest.raises(UserError, match=expected_message):
        read_files(tmp_path, {name: content})


def test_decompressed_size_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(text_files, "MAX_FILE_BYTES", 1000)
    with pytest.raises(UserError, match="Split it"):
        read_files(tmp_path, {"a.csv.gz": gzip.compress(b"\n" * 2000)})


def test_unterminated_last_sentence_is_reported(tmp_path):
    text = "image,lang,caption\n1,en,A cow.\n2,en,A hen.\n3,en,A go"
    assert "line 4: the file ends within a sentence" in read_files(tmp_path, {"a.csv": text})[1]


def test_multiline_caption_with_commas_is_read_whole(tmp_path):
    caption = "A cow.\nBlack, white, and slow.\nIt eats, then sleeps."
    captions, _ = read_files(tmp_path, {"a.csv": f'image,lang,caption\n1,en,"{caption}"\n'})
    assert [row.caption for row in captions] == [caption]
