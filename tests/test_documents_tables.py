"""CSV, TSV and xlsx."""

import csv
import io
import zipfile

import openpyxl
import pytest
from documents_fakes import FakeTranslator, translate_bytes, translate_string
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.comments import Comment
from openpyxl.styles import Font

from emt_model.errors import UserError


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_csv_rows_keep_their_bytes(delimiter, line_ending):
    lines = [
        ("\ufeffAnimals", ""),
        ('"id";Text;size', ";Text_de"),
        ('007;"a goat; ""Bo""";1.50', ';"A GOAT; ""BO"""'),
        ("", ""),
        (";;", ";"),
        ("8;a cow", ";;A COW"),
        ("9;;=1+1", ";"),
    ]
    source, expected = (
        line_ending.join(rows).replace(";", delimiter)
        for rows in ([line for line, _ in lines], map("".join, lines))
    )
    assert translate_string(source, "a.csv", columns=["text"]) == expected


@pytest.mark.parametrize(
    ("source", "columns", "expected"),
    [
        ("id,en\n1,a\n", [], "id,en,de\n1,a,A\n"),
        ("a\nb\n", [], "a,A\nb,B\n"),
        ("1,a\n2,b\n", ["2"], "1,a,A\n2,b,B\n"),
        ("sep=;\n1;a\n", ["2"], "sep=;\n1;a;A\n"),
        ("text\na\n", ["text"], "text,text_de\na,A\n"),
        ("x_en,y,x_de\na,b,c\n", ["y", "x_en"], "x_en,y,x_de,x_de_2,y_de\na,b,c,A,B\n"),
        ('en,n\n"a\nb",1\n', [], 'en,n,de\n"a\nb",1,"A\nB"\n'),
    ],
)
def test_columns_are_selected_and_named(source, columns, expected):
    assert translate_string(source, "a.csv", columns=columns) == expected


def test_tsv_may_have_unescaped_quotes():
    result = translate_string('en\tn\n"go" now\t1\nsay "go"\t2\n', "a.tsv")
    assert result == 'en\tn\tde\n"go" now\t1\t"""GO"" NOW"\nsay "go"\t2\tSAY "GO"\n'


def test_new_csv_cell_is_never_a_formula():
    result = translate_string("en\n=sum(a1)\n@a\n=1+1\n-5\n", "a.csv")
    assert result == "en,de\n=sum(a1),'=SUM(A1)\n@a,'@A\n=1+1,'=1+1\n-5,-5\n"


@pytest.mark.parametrize(
    ("source", "columns", "message"),
    [
        ("id,lang,text\n1,en,a\n", [], "no column is selected .*'id', 'lang', 'text'"),
        ("id,text\n1,a\n", ["txt"], "has no column 'txt'"),
        ("id,text\n1,a\n", ["3"], "has no column '3'"),
        ("id,text\n1,a, b\n", ["text"], "line 2 has more cells"),
        ('id,text\n1,a\n2,"b\n3,c\n', ["text"], "line 3: a quotation mark"),
    ],
)
def test_csv_errors_name_the_cause(source, columns, message):
    with pytest.raises(UserError, match=rf"a\.csv.*{message}"):
        translate_string(source, "a.csv", columns=columns)


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.lists(st.text('aé ,;"\t', max_size=8), max_size=5), st.sampled_from(",;\t"))
def test_csv_cells_survive_any_quoting(texts, delimiter):
    rows = [["id", "text"], *([str(index), text] for index, text in enumerate(texts))]
    file = io.StringIO(newline="")
    csv.writer(file, delimiter=delimiter).writerows(rows)
    result = translate_string(file.getvalue(), "a.csv", columns=["text"])
    new_rows = list(csv.reader(io.StringIO(result, newline=""), delimiter=delimiter))
    assert [row[:2] for row in new_rows] == rows
    assert [row[2].split() for row in new_rows[1:]] == [text.upper().split() for text in texts]


def build_workbook():
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    for row in [
        ["Animals"],
        ["id", "text", "total"],
        [1, "a goat\na cow", "=A3*2"],
        [2, None],
        [3, 5],
    ]:
        sheet.append(row)
    sheet.append([4, "a <b> & _x005F_x0041_"])
    sheet.merge_cells("A1:C1")
    sheet["B3"].font = sheet["D3"].font = sheet["F3"].font = Font(bold=True)
    sheet["A3"].comment = Comment("a comment", "author")
    workbook.create_sheet("Other").append(["note", "kept"])
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


def test_xlsx_gains_one_column_and_keeps_all_else():
    content = build_workbook()
    result = translate_bytes(content, "a.xlsx", columns=["Text"])
    before, after = (zipfile.ZipFile(io.BytesIO(data)) for data in (content, result))
    assert after.namelist() == before.namelist()
    changed = [name for name in before.namelist() if before.read(name) != after.read(name)]
    assert changed == ["xl/worksheets/sheet1.xml"]
    old, new = (openpyxl.load_workbook(io.BytesIO(data)).active for data in (content, result))
    assert [row[:3] for row in new.values] == [row[:3] for row in old.values]
    assert [cell.value for cell in new["D"]][:5] == [None, "text_de", "A GOAT\nA COW", None, None]
    assert b"A &lt;b&gt; &amp; _X0041_" in after.read(changed[0])
    assert new["D3"].font.bold and new["F3"].font.bold
    assert str(new.merged_cells) == "A1:C1"


def test_new_xlsx_cell_is_never_a_formula():
    translator = FakeTranslator(lambda _: "=1+1 </t>\x00")
    result = translate_bytes(build_workbook(), "a.xlsx", translator, columns=["text"])
    cell = openpyxl.load_workbook(io.BytesIO(result)).active["D3"]
    assert (cell.data_type, cell.value) == ("s", "=1+1 </t>\n=1+1 </t>")


def test_xlsx_column_number_applies_to_every_row_and_sheet():
    result = translate_bytes(build_workbook(), "a.xlsx", columns=["2"])
    workbook = openpyxl.load_workbook(io.BytesIO(result), read_only=True)
    assert list(workbook["Other"].values) == [("note", "kept", "KEPT")]
    assert workbook.active["D2"].value == "TEXT"


def test_missing_xlsx_column_lists_the_header():
    with pytest.raises(UserError, match=r"a\.xlsx has no column 'txt'.*'id', 'text', 'total'"):
        translate_bytes(build_workbook(), "a.xlsx", columns=["txt"])


def test_overlong_xlsx_cell_names_the_row():
    translator = FakeTranslator(lambda _: "a" * 40_000)
    with pytest.raises(UserError, match="row 3: the translation is longer"):
        translate_bytes(build_workbook(), "a.xlsx", translator, columns=["text"])
