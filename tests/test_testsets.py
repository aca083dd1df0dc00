import gzip
import io
import json

import openpyxl
import pandas as pd
import pytest

from emt_model import UserError
from pipeline.corpora import multi30k
from pipeline.corpora.base import Request
from pipeline.testsets import build_test_rows, read_test_sets

EXPECTED_TEST_SETS = {
    "news": {"en": ["Snow, at last.", 'A "big" cat'], "de": ["Endlich Schnee.", "NA"]}
}


NEWS = pd.DataFrame(EXPECTED_TEST_SETS["news"])
TRAINING_CAPTIONS = pd.DataFrame({"lang": ["en"], "caption": ["A trained sentence."]})


def write_and_read_test_sets(directory, files, languages=("en", "de", "fr")):
    for name, content in files.items():
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_test_sets([directory / name for name in files], list(languages), TRAINING_CAPTIONS)


def format_workbook(table):
    workbook = openpyxl.Workbook()
    for cells in (list(table), *table.itertuples(index=False)):
        workbook.active.append(cells)
    workbook.save(content := io.BytesIO())
    return content.getvalue()


@pytest.mark.parametrize(
    "files",
    [
        {"news.en": 'Snow, at last.\nA "big" cat\n', "news.DE.txt": "\ufeffEndlich Schnee.\r\nNA"},
        {"news.tsv": 'en\tde\nSnow, at last.\tEndlich Schnee.\nA "big" cat\tNA\n'},
        {"news.csv": 'Title\nid;DE;En\n1;Endlich Schnee.;Snow, at last.\n2;NA;"A ""big"" cat"\n'},
        {"news.csv.gz": gzip.compress(NEWS.to_csv().encode())},
        {"news.xlsx": format_workbook(NEWS.rename(columns={"en": "eng_Latn", "de": "de-DE"}))},
        {"news.parquet": pd.DataFrame({"translation": NEWS.to_dict("records")}).to_parquet()},
        {"news.json": json.dumps(NEWS.add_prefix("text_").to_dict("records"))},
        {"news_eng.txt": "\r".join(NEWS["en"]), "news_deu.txt": "\n".join(NEWS["de"]) + "\n\n"},
    ],
)
def test_every_file_format_yields_same_test_set(files, tmp_path):
    assert write_and_read_test_sets(tmp_path, files) == EXPECTED_TEST_SETS


def test_files_named_only_by_language_form_one_set(tmp_path):
    test_sets = write_and_read_test_sets(tmp_path, {"en.txt": "a\rb\nc\n", "de.txt": "x\ny\n"})
    assert list(test_sets.values()) == [{"en": ["a\rb", "c"], "de": ["x", "y"]}]


def test_regional_column_is_read_and_empty_column_is_reported(tmp_path, capsys):
    files = {"a.csv": "en,pt_BR,de\ncow,vaca,\n"}
    test_sets = write_and_read_test_sets(tmp_path, files, ["en", "pt-BR", "de"])
    assert test_sets == {"a": {"en": ["cow"], "pt-BR": ["vaca"]}}
    assert "a.csv has no de sentence" in capsys.readouterr().out


def test_unclosed_quotation_mark_in_tsv_is_text(tmp_path):
    test_sets = write_and_read_test_sets(tmp_path, {"a.tsv": 'en\tde\n"x\ty\nv\tw"\n'})
    assert test_sets == {"a": {"en": ['"x', "v"], "de": ["y", 'w"']}}


def test_trained_sentence_is_excluded_and_counted(tmp_path, capsys):
    test_sets = write_and_read_test_sets(tmp_path, {"a.csv": "en,de\na TRAINED sentence,x\nv,w\n"})
    assert test_sets == {"a": {"en": ["", "v"], "de": ["", "w"]}}
    assert "a: 1 of 2 lines occur in training" in capsys.readouterr().out


def test_blank_line_preserves_alignment_of_other_lines(tmp_path):
    columns = write_and_read_test_sets(
        tmp_path, {"a.en": "one\n\nthree\nfour\n", "a.de": "eins\nzwei\ndrei\n\n"}
    )["a"]
    pair_by_caption = {row[3]: row[4] for row in build_test_rows("a", columns)}
    assert pair_by_caption["three"] == pair_by_caption["drei"] != pair_by_caption["zwei"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.en": "x\ny\n", "a.de": "x\n"}, "a.en has 2 and .*a.de has 1"),
        ({"a.en": "x\n"}, "only en"),
        ({"a.cs": "x\n"}, "is named as cs"),
        ({"a.docx": "x\n"}, "must end in one of"),
        ({"a.en": "x\n".encode("utf-16-be"), "a.de": "x\n"}, "NUL character"),
        ({"a.csv": "en,de\n"}, "has no sentences"),
        ({"a.csv": "en,de\nx,\n"}, "has no de sentence"),
        ({"a.csv": "en,de-AT,de-CH\nx,y,z\n"}, "two columns for de"),
        ({"a.csv": "en,de,notes\nA cow.,Eine Kuh, die frisst.\n"}, "line 2: 'die frisst.' follows"),
        ({"a.csv": "source,target\nx,y\n"}, "no header with"),
        ({"a.csv": "en,de\nx, y,z\n"}, "line 2: it has more cells"),
        ({"a.csv": 'en,de\n"x,y\nv,w"\n'}, "line 2: a quotation mark"),
    ],
)
def test_invalid_file_raises_user_error(files, message, tmp_path):
    with pytest.raises(UserError, match=message):
        write_and_read_test_sets(tmp_path, files)


def test_multi30k_extra_test_sets_have_expected_sizes(mirror_directory):
    test_sets = multi30k.load_extra_test_sets(
        Request("multi30k", ["en", "fr"], str(mirror_directory))
    )
    assert {name: len(columns["fr"]) for name, columns in test_sets.items()} == {
        "test2017": 1000,
        "mscoco": 461,
    }
