"""gettext catalogs."""

import io

import pytest
from babel.messages.pofile import read_po
from documents_fakes import FakeTranslator, reverse_words, translate_string
from hypothesis import given, settings
from hypothesis import strategies as st

from emt_model.errors import UserError

CATALOG = r"""# A comment
msgid ""
msgstr ""
"Language: de\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"

#: app.c:1
#, c-format
msgctxt "menu"
msgid ""
"&Feed the <b>%s</b> "
"\"now\"\n"
msgstr "«0»"
msgid "goat"
msgstr  "Ziege"

msgid "{count} cow"
msgid_plural "{count} cows"
msgstr[0] "«1»"
msgstr[1] "«2»"

#~ msgid "old"
#~ msgstr ""
"""


def fill_catalog(*translations):
    catalog = CATALOG
    for index, translation in enumerate(translations):
        catalog = catalog.replace(f"«{index}»", translation)
    return catalog


@pytest.mark.parametrize("line_ending", ["\n", "\r\n"])
def test_only_empty_translations_change(line_ending):
    source = fill_catalog("", "", "")
    expected = fill_catalog(r"&FEED THE <b>%s</b> \"NOW\"\n", "{count} COW", "{count} COWS")
    result = translate_string(source.replace("\n", line_ending), "a.po")
    assert result == expected.replace("\n", line_ending)


@pytest.mark.parametrize(
    ("target", "expected"),
    [("uk", ("COW", "COWS", "COWS")), ("ja", ("COWS",)), ("qaa", ("COW", "COWS"))],
)
def test_template_gets_the_plural_forms_of_the_target(target, expected):
    template = (
        'msgid ""\nmsgstr ""\n"Language: \\n"\n"Content-Type: text/plain; charset=CHARSET\\n"\n'
        '"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n"\n\n'
        'msgid "cow"\nmsgid_plural "cows"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    )
    catalog = read_po(io.StringIO(translate_string(template, "a.pot", target=target)))
    assert (catalog.locale_identifier, catalog.charset) == (target, "utf-8")
    assert catalog["cow"].string == expected


def translate_message(message, translator, flags="no-wrap"):
    result = translate_string(f'#, {flags}\nmsgid "{message}"\nmsgstr ""\n', "a.po", translator)
    return list(read_po(io.StringIO(result), abort_invalid=True))[1].string


def test_only_named_placeholders_change_their_order():
    translator = FakeTranslator(reverse_words)
    assert translate_message("%s has %d goats", translator) == "%s HAS %d GOATS"
    assert translate_message("%(a)s has %2$d goats", translator) == "GOATS %2$d HAS %(a)s"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [("c-format", "5%% {a}"), ("python-brace-format", "5% {{a}}"), ("no-wrap", "5% {a}")],
)
def test_placeholder_in_a_translation_stays_text(flags, expected):
    assert translate_message("5% of", FakeTranslator(lambda _: "5% {a}"), flags) == expected


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.text('aé"\\#n', min_size=1, max_size=10))
def test_po_syntax_in_a_translation_stays_text(translation):
    assert translate_message("goat", FakeTranslator(lambda _: translation)) == translation


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('msgid "a"\nmsgstr "b\n', "line 2: "),
        ('msgid "a"\n\nmsgid "b"\nmsgstr ""\n', "line 1: missing msgstr"),
        ('msgid ""\nmsgstr "Language: fr\\n"\n', "for the language fr"),
    ],
)
def test_invalid_catalog_names_the_cause(source, message):
    with pytest.raises(UserError, match=rf"a\.po.*{message}"):
        translate_string(source, "a.po")
