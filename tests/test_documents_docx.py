"""Word documents, and the ZIP container that they share with Excel workbooks."""

import io
import random
import re
import zipfile

import docx
import pytest
from documents_fakes import FakeTranslator, reverse_words, translate_bytes

from emt_model.errors import UserError
from emt_model.inference.documents import office_package

MAIN_PART = "word/document.xml"
BOLD = "<w:rPr><w:b/></w:rPr>"


def build_run(text, properties=""):
    return f'<w:r>{properties}<w:t xml:space="preserve">{text}</w:t></w:r>'


def build_field(code, result):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{name}"/></w:r>' for name in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>{code}</w:instrText></w:r>{separate}{build_run(result)}{end}"


def build_docx(body, prolog=""):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "[Content_Types].xml",
            '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
            f'<Override PartName="/{MAIN_PART}" ContentType="application/vnd.openxmlformats-'
            'officedocument.wordprocessingml.document.main+xml"/></Types>',
        )
        archive.writestr(
            MAIN_PART,
            f'{prolog}<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/'
            f'main"><w:body>{body}</w:body></w:document>',
        )
    return file.getvalue()


def translate_body(body, translator=None):
    result = translate_bytes(build_docx(body), "a.docx", translator)
    source = zipfile.ZipFile(io.BytesIO(result)).read(MAIN_PART).decode()
    return re.search("<w:body>(.*)</w:body>", source)[1]


def test_document_keeps_its_other_parts_and_styles():
    document = docx.Document()
    document.add_heading("Goats", 1)
    paragraph = document.add_paragraph("A ")
    paragraph.add_run("brown").bold = True
    paragraph.add_run(" goat eats")
    document.add_comment(paragraph.runs[1], "a comment")
    document.add_table(1, 1).cell(0, 0).text = "a <b> &\tcow"
    document.sections[0].header.paragraphs[0].text = "draft"
    document.save(file := io.BytesIO())
    translator = FakeTranslator(reverse_words)
    result = translate_bytes(file.getvalue(), "a.docx", translator)
    before, after = zipfile.ZipFile(file), zipfile.ZipFile(io.BytesIO(result))
    assert after.namelist() == before.namelist()
    changed = {name for name in before.namelist() if before.read(name) != after.read(name)}
    assert changed == {MAIN_PART, "word/header1.xml"}
    translated = docx.Document(io.BytesIO(result))
    heading, paragraph = translated.paragraphs
    assert (heading.text, heading.style.name) == ("GOATS", "Heading 1")
    assert paragraph.text == "EATS GOAT BROWN A"
    assert [run.text for run in paragraph.runs if run.bold] == ["BROWN"]
    assert translated.tables[0].cell(0, 0).text == "& <b> A\tCOW"
    assert translated.sections[0].header.paragraphs[0].text == "DRAFT"
    assert len(translator.calls) == 1
    assert translate_bytes(file.getvalue(), "a.docx", FakeTranslator(str)) == file.getvalue()


def test_only_the_text_of_the_xml_changes():
    def build_body(convert):
        return (
            "<w:p w:rsidR='01'><w:pPr><w:jc w:val='center'/></w:pPr><w:bookmarkStart w:id='0'/>"
            f"{build_run(convert('see the long '))}<w:hyperlink w:anchor='a'>"
            f"{build_run(convert('barn'), BOLD)}</w:hyperlink>{build_run(convert(' on '))}"
            f"{build_field('PAGE', 'iv')}{build_run(convert(' or '))}"
            f"{build_field('HYPERLINK x', convert('here'))}"
            "<w:del><w:r><w:delText>old</w:delText></w:r></w:del>"
            "<w:r><w:footnoteReference w:id='1'/></w:r><w:bookmarkEnd w:id='0'/></w:p><w:p/>"
            f"<w:p><w:r><w:pict><w:txbxContent><w:p>{build_run(convert('box'))}</w:p>"
            f"</w:txbxContent></w:pict></w:r>{build_run(convert('after'))}</w:p>"
        )

    translator = FakeTranslator()
    assert translate_body(build_body(str), translator) == build_body(str.upper)
    assert (
        translator.segments[0]
        == "see the long <g1><g2>barn</g2></g1> on <x3/> or <g4>here</g4><x5/>"
    )


def test_runs_that_differ_only_in_proofing_form_one_word():
    language = "<w:rPr><w:lang w:val='en-GB'/></w:rPr>"
    body = (
        f"<w:p>{build_run('go')}<w:proofErr w:type='spellStart'/>{build_run('at', language)}</w:p>"
    )
    assert translate_body(body) == f"<w:p>{build_run('GOAT')}</w:p>"


def test_xml_in_a_translation_stays_text():
    result = translate_body(
        f"<w:p>{build_run('a')}</w:p>", FakeTranslator(lambda _: "</w:t>&\x01b")
    )
    assert result == f"<w:p>{build_run('&lt;/w:t&gt;&amp; b')}</w:p>"


def test_reordering_keeps_bookmarks_in_order():
    body = (
        f"<w:p>{build_run('a ')}<w:bookmarkStart/>{build_run('b')}<w:bookmarkEnd/>"
        f"{build_run(' c')}</w:p>"
    )
    result = translate_body(body, FakeTranslator(reverse_words))
    assert re.findall(r"Start|End|(?<=[> ])[ABC]", result) == ["C", "Start", "B", "End", "A"]


def test_random_paragraphs_stay_well_formed_with_every_element():
    generator = random.Random(0)
    elements = [
        build_run("goat "),
        build_run("cow", BOLD),
        "<w:r><w:tab/></w:r>",
        "<w:bookmarkStart/>",
        build_field("PAGE", "1"),
        build_field("HYPERLINK x", "link"),
    ]

    def build_content(depth):
        return "".join(
            f"<w:ins>{build_content(depth - 1)}</w:ins>"
            if depth and generator.random() < 0.25
            else generator.choice(elements)
            for _ in range(generator.randint(1, 5))
        )

    body = "".join(f"<w:p>{build_content(2)}</w:p>" for _ in range(150))
    result = translate_body(body, FakeTranslator(reverse_words))
    translate_body(result)  # Raises UserError unless the XML is well formed.
    pattern = re.compile(
        r"</?w:(?:ins|tab|bookmarkStart|fldChar|instrText)\b[^>]*>|(?i:goat|cow|link)"
    )
    assert sorted(pattern.findall(result.lower())) == sorted(pattern.findall(body.lower()))
    assert "goat" not in result


@pytest.mark.parametrize(
    ("content", "file_name", "message"),
    [
        (b"plain text", "a.docx", "not a valid docx file"),
        (build_docx("")[:-30], "a.docx", "not a valid docx file"),
        (build_docx(""), "a.xlsx", "no part of type worksheet"),
        (build_docx(""), "a.txt", "is a ZIP archive"),
        (build_docx("<w:p>"), "a.docx", "word/document.xml is not well-formed XML"),
        (build_docx("", "<!DOCTYPE a [<!ENTITY b 'c'>]>"), "a.docx", "DOCTYPE"),
        (build_docx("<w:p>" * 300), "a.docx", "more than 200 deep"),
    ],
    ids=range(7),
)
def test_damaged_package_names_the_cause(content, file_name, message):
    with pytest.raises(UserError, match=f"{file_name}.*{message}"):
        translate_bytes(content, file_name)


@pytest.mark.parametrize("limit_name", ["MAX_UNPACKED_BYTES", "MAX_XML_BYTES"])
def test_unpacked_size_is_limited(monkeypatch, limit_name):
    monkeypatch.setattr(office_package, limit_name, 10_000)
    with pytest.raises(UserError, match="unpacks to more than the limit of 10,000 bytes"):
        translate_bytes(build_docx(" " * 20_000), "a.docx")
