from concurrent.futures import ThreadPoolExecutor

import pytest

from emt_model import UserError
from emt_model.data.corpus import Direction
from emt_model.data.glossary import compute_row_checksum, read_glossary
from emt_model.data.glossary_file import append_correction

EN_DE = Direction("en", "de")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "terms.csv"


def read_pairs(path, direction=EN_DE):
    return read_glossary([path], ["en", "de", "fr"]).list_pairs(direction)


def test_language_columns_apply_in_both_directions(path):
    path.write_text("note;DE;en\nan animal;Ziege;goat\n;;lamp\n")
    assert read_pairs(path) == [("goat", "Ziege")]
    assert read_pairs(path, EN_DE.reversed) == [("Ziege", "goat")]


def test_only_edited_and_added_rows_of_an_export_are_read(path):
    checksum = compute_row_checksum("goat", "ziege")
    path.write_text(
        "from,to,word,translation,confidence,count,checksum\n"
        f"en,de,goat,ziege,0.9,5,{checksum}\nen,de,goat,geiß,0.9,5,{checksum}\n,,lamp,leuchte,,,\n"
    )
    assert read_pairs(path) == [("goat", "geiß"), ("lamp", "leuchte")]
    assert read_pairs(path, EN_DE.reversed) == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\ngoat,Ziege\n", "no header with columns for two of the languages"),
        ("en,de\ngoat,Ziege,Geiß\n", "line 2: it has more cells"),
        ("en,de\ngoat,#NAME?\n", "line 2: a cell has the spreadsheet error"),
        ("from,to,word,translation\nen,en,goat,Ziege\n", "line 2: from and to must be"),
    ],
)
def test_invalid_glossary_is_reported_with_its_location(content, message, path):
    path.write_text(content)
    with pytest.raises(UserError, match=message):
        read_pairs(path)


@pytest.mark.parametrize(
    "content",
    ["", "de;en\r\nLampe;lamp", "from,to,word,translation\nen,de,lamp,Lampe\n"],
    ids=["empty", "languages", "directed"],
)
def test_correction_keeps_other_rows_and_supersedes_an_earlier_one(content, path):
    path.write_text(content, newline="")
    append_correction(path, EN_DE, "goat", "Bock")
    append_correction(path, EN_DE, "Goat", '=Geiß; "zahm",\nklein')
    corrected_pair = "Goat", '=Geiß; "zahm", klein'
    assert read_pairs(path) == [("lamp", "Lampe")] * bool(content) + [corrected_pair]
    assert corrected_pair[::-1] not in read_pairs(path, EN_DE.reversed)
    assert "\"'=Geiß" in path.read_text()


def test_correction_adds_the_column_of_a_third_language(path):
    append_correction(path, EN_DE, "goat", "Ziege")
    append_correction(path, Direction("fr", "en"), "lampe", "lamp")
    assert read_pairs(path) == [("goat", "Ziege")]
    assert read_pairs(path, Direction("fr", "en")) == [("lampe", "lamp")]


def test_concurrent_corrections_are_all_stored(path):
    pairs = [(f"term{index}", f"Wort{index}") for index in range(8)]
    with ThreadPoolExecutor(4) as executor:
        list(executor.map(lambda pair: append_correction(path, EN_DE, *pair), pairs))
    assert sorted(read_pairs(path)) == pairs


@pytest.mark.parametrize(
    ("content", "term", "message"),
    [
        ("image,caption\n", "goat", "has no header"),
        ("en,de\n", " ", "term must have from 1"),
        ("en,de\n", "x" * 2000, "term must have from 1"),
    ],
    ids=["header", "blank", "long"],
)
def test_refused_correction_leaves_the_file_unchanged(content, term, message, path):
    path.write_text(content)
    with pytest.raises(UserError, match=message):
        append_correction(path, EN_DE, term, "Ziege")
    assert path.read_text() == content
