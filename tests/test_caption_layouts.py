"""Caption tables: column names, empty values, IDs, language codes and layouts."""

import io
import json

import openpyxl
import pandas as pd
import pytest
from caption_files import ROWS, VALID_CSV, format_json_lines, read_files

from emt_model import UserError


@pytest.mark.parametrize("split_name", ["splits", "Set", "fold"])
def test_renamed_columns_are_read_and_other_columns_are_listed(split_name, tmp_path):
    text = f"image,lang,caption,{split_name},pair_id,author\n1,en,A cow.,Test,7,me\n"
    (row,), warnings = read_files(tmp_path, {"a.csv": text})
    assert (row.split, row.pair) == ("test", "7")
    assert f"the column {split_name} is read as split" in warnings
    assert "the columns 'author'" in warnings


@pytest.mark.parametrize("marker", ["NA", "NaN", "null", "#N/A", "None", "-"])
def test_null_marker_is_an_empty_label_but_a_valid_caption(marker, tmp_path):
    text = f"image,lang,caption,split,pair\n1,en,{marker},{marker},{marker}\n"
    assert read_files(tmp_path, {"a.csv": text})[0][0][:5] == ("1", "en", marker, "", "")


def test_numeric_pair_ids_match_across_formats(tmp_path):
    files = {
        "en.csv": "image,caption,pair\n1,A cow.,3000\n",
        "de.csv": "image,caption,pair\n1,Eine Kuh.,3000.0\n",
        "fr.jsonl": '{"image": 1, "caption": "Une vache.", "pair": 3e+03}',
        "es.parquet": pd.DataFrame({"image": [1], "text": "Una vaca.", "pair": 3e3}).to_parquet(),
    }
    captions, _ = read_files(tmp_path, files)
    assert [(row.image, row.pair) for row in captions] == [("1", "3000")] * 4


@pytest.mark.parametrize(
    ("codes", "languages", "expected_languages"),
    [
        ("jpn fra eng_Latn zh-Hans", None, "ja fr en zh"),
        ("de de-DE en", ["en", "de"], "de de en"),
        ("de de-DE en", None, "de de en"),
        ("pt-BR pt_pt en", None, "pt-BR pt-PT en"),
        ("pt-BR pt-PT en", ["pt", "en"], "pt pt en"),
        ("pt-BR pt-PT en", ["pt-BR", "en"], "pt-BR en"),
        ("zh zh-Hant nan", None, "zh zh-Hant nan"),
    ],
)
def test_language_codes_are_unified(codes, languages, expected_languages, tmp_path):
    text = "image,lang,caption\n" + "".join(f"1,{code},x\n" for code in codes.split())
    captions, warnings = read_files(tmp_path, {"a.csv": text}, languages)
    assert [row.lang for row in captions] == expected_languages.split()
    assert ("not among the languages" in warnings) == (len(captions) < len(codes.split()))


@pytest.mark.parametrize(
    ("name", "expected_language"),
    [
        ("captions_mt_fr.csv", "fr"),
        ("captions_pt_br.csv", "pt-BR"),
        ("captions.zh-Hans.csv", "zh"),
        ("captions-deu.csv", "de"),
        ("swh_Latn.csv", "sw"),
        ("captions.gsw.csv", "gsw"),
        ("es/train/metadata.csv", "es"),
    ],
)
def test_language_is_inferred_from_the_path_and_reported(name, expected_language, tmp_path):
    (row,), warnings = read_files(tmp_path, {name: "file_name,text\n1.jpg,x\n"})
    assert row.lang == expected_language
    assert f"the language is {expected_language}" in warnings


def test_column_for_each_language_gives_pairs(tmp_path):
    text = "id,image,caption_en,fr,age,set\n1,a,A cow.,Une vache.,old,test\n2,b,A hen.,NA,young,\n"
    captions, warnings = read_files(tmp_path, {"a.csv": text})
    assert [row[:4] for row in captions] == [
        ("a", "en", "A cow.", "test"),
        ("a", "fr", "Une vache.", "test"),
        ("b", "en", "A hen.", ""),
    ]
    assert captions[0].pair == captions[1].pair != captions[2].pair == ""
    assert "the columns 'id', 'age'" in warnings


def test_caption_lists_give_one_unpaired_row_each(tmp_path):
    records = [{"image/key": "a", "en": {"caption": ["A cow.", "Cattle."]}, "de": ["Eine Kuh."]}]
    captions, _ = read_files(tmp_path, {"a.jsonl": format_json_lines(records)})
    assert [(row.lang, row.caption, row.pair) for row in captions] == [
        ("en", "A cow.", ""),
        ("en", "Cattle.", ""),
        ("de", "Eine Kuh.", ""),
    ]


def test_flickr_token_file_is_read(tmp_path):
    text = 'a.jpg#0\t"A cow , asleep .\nb.jpg#enc#1 A hen "\n'
    captions, _ = read_files(tmp_path, {"flickr_en.txt": text})
    assert [row[:3] for row in captions] == [
        ("a.jpg", "en", '"A cow , asleep .'),
        ("b.jpg", "en", 'A hen "'),
    ]


def test_imagefolder_names_and_splits_follow_the_directories(tmp_path):
    text = format_json_lines([{"file_name": "1.png", "text": "A cow.", "lang": "en"}])
    captions, _ = read_files(tmp_path, {"train/metadata.jsonl": text, "dev/metadata.jsonl": text})
    assert [(row.image, row.split) for row in captions] == [
        ("train/1.png", "train"),
        ("dev/1.png", "val"),
    ]


def test_workbook_sheets_are_read_with_merged_cells(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    for sheet_name in ("en", "de"):
        sheet = workbook.create_sheet(sheet_name)
        for cells in (["Draft"], ["Image", "Caption"], [7, "x"], [None, "y"]):
            sheet.append(cells)
        sheet.merge_cells("A3:A4")
    workbook.save(content := io.BytesIO())
    captions, warnings = read_files(tmp_path, {"a.xlsx": content.getvalue()})
    assert [" ".join(row[:3]) for row in captions] == ["7 en x", "7 en y", "7 de x", "7 de y"]
    assert captions[-1].location.endswith("sheet de, row 4")
    assert "the sheet Sheet, which has no header" in warnings


def test_coco_boxes_are_ignored_and_repeated_image_ids_are_refused(tmp_path):
    document = {
        "images": [{"id": 1, "file_name": "a.jpg"}],
        "annotations": [{"image_id": 1, "bbox": [0, 0, 2, 2]}, {"image_id": 1, "caption": "x"}],
    }
    captions, warnings = read_files(tmp_path, {"en.json": json.dumps(document)})
    assert [row[:3] for row in captions] == [("a.jpg", "en", "x")]
    assert "1 annotations without a caption" in warnings
    document["images"].append({"id": 1, "file_name": "b.jpg"})
    with pytest.raises(UserError, match=r"image id 1 is repeated, for a\.jpg and b\.jpg"):
        read_files(tmp_path, {"en.json": json.dumps(document)})


def test_repeated_and_empty_files_are_reported(tmp_path):
    files = {"a.csv": VALID_CSV, "copy.csv": VALID_CSV, "b.csv": "image,lang,caption\n"}
    captions, warnings = read_files(tmp_path, files)
    assert [row[:3] for row in captions] == ROWS
    assert "copy.csv: 4 captions that an earlier file has too" in warnings
    assert "b.csv: it has no rows" in warnings
