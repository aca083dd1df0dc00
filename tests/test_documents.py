"""Format selection, limits and batching, which all document formats share."""

import subprocess
import sys

import pytest
from documents_fakes import FakeTranslator, translate_string

from emt_model.errors import UserError
from emt_model.inference.documents import (
    check_not_binary,
    get_document_format,
    paragraphs,
    translate_document,
)
from emt_model.inference.documents.formats import MAX_MARKUP_BYTES


@pytest.mark.parametrize(
    ("file_name", "format_name", "expected"),
    [
        ("film.en.SRT", None, "srt"),
        ("index.htm", None, "html"),
        ("messages.pot", None, "po"),
        ("test.de", None, "text"),
        ("-", None, "text"),
        ("notes.md", "text", "text"),
        ("data.json", "text", "text"),
        ("notes", "md", "markdown"),
    ],
)
def test_format_follows_the_option_then_the_extension(file_name, format_name, expected):
    assert get_document_format(file_name, format_name) == expected


@pytest.mark.parametrize(
    ("file_name", "format_name", "message"),
    [
        ("a.pdf", None, "a.pdf is a PDF file"),
        ("a.DOC", None, "legacy Word document"),
        ("a.jpg", None, "an image"),
        ("a.txt", "htlm", "Did you mean 'html'"),
    ],
)
def test_unsupported_format_is_named(file_name, format_name, message):
    with pytest.raises(UserError, match=message):
        get_document_format(file_name, format_name)


@pytest.mark.parametrize("file_name", ["a.txt", "a.md", "a.docx"])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"%PDF-1.7\n1 0 obj\n", "Portable Document Format"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "Portable Network Graphics"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "password-protected"),
        ("A dog runs.".encode("utf-16"), "UTF-16"),
        (b"\x01\x02\0\x03", "binary data"),
    ],
)
def test_binary_content_is_named_whatever_the_extension(file_name, content, message):
    with pytest.raises(UserError, match=f"{file_name} .*{message}"):
        translate_document(content, file_name, source="en", target="de", translate=list)


def test_text_that_starts_like_a_signature_is_not_binary():
    assert check_not_binary(b"BMW cars stand in a row.", "a.txt") is None


def test_invalid_utf8_names_the_line():
    with pytest.raises(UserError, match=r"a\.md, line 2 is not UTF-8"):
        translate_document(b"a\n\xe4\n", "a.md", source="en", target="de", translate=list)


def test_oversized_document_is_refused():
    with pytest.raises(UserError, match=r"a\.html is larger than 20,000,000 bytes"):
        translate_string("a" * (MAX_MARKUP_BYTES + 1), "a.html")


def test_columns_are_refused_outside_tables():
    with pytest.raises(UserError, match="only in csv"):
        translate_string("A dog", "a.md", columns=["text"])


@pytest.mark.parametrize("extension", ["txt", "srt", "vtt", "csv", "md", "html", "po"])
def test_empty_file_stays_empty(extension):
    assert translate_string("", f"a.{extension}") == ""


def test_plain_text_keeps_its_layout():
    assert translate_string("\ufeff  a dog\tb\r\n\r\n12\rc", "a.txt") == (
        "\ufeff  A DOG\tB\r\n\r\n12\rC"
    )


def test_distinct_segments_are_sent_in_few_calls(monkeypatch):
    monkeypatch.setattr(paragraphs, "MAX_SEGMENTS_PER_CALL", 100)
    translator = FakeTranslator()
    text = "".join(f"dog {index}\n\n" for index in range(150)) * 2
    translate_string(text, "a.md", translator)
    assert [len(call) for call in translator.calls] == [100, 50]


@pytest.mark.parametrize(
    "translation", ["x", "</g1>x<g1>", "<g1>x</g1><g1>y</g1>", "<g1>x<g2>y</g1></g2>"]
)
def test_invalid_tags_fall_back_to_fragments(translation):
    translator = FakeTranslator(lambda text: translation if "<" in text else text.upper())
    result = translate_string("a <b>big</b> <i>dog</i>", "a.html", translator)
    assert result == "A <b>BIG</b> <i>DOG</i>"


def test_empty_translation_keeps_the_source():
    assert (
        translate_string("<p>a dog</p>", "a.html", FakeTranslator(lambda _: "")) == "<p>a dog</p>"
    )


def test_import_loads_neither_torch_nor_a_parser():
    code = (
        "import sys, emt_model.inference.documents;"
        "print([name for name in ('torch', 'pyromark', 'webvtt', 'babel') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
