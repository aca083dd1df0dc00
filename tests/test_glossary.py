import pytest
from scripted_translators import attach_dictionary, build_translator, replace_words, reverse_words

from emt_model import UserError
from emt_model.data.glossary import Glossary
from emt_model.data.glossary_table import MIN_DICTIONARY_ROW_COUNT, GlossaryTable


def build_glossary(pairs, languages=("en", "de")):
    columns = map(list, zip(*pairs, strict=True))
    return Glossary((GlossaryTable(dict(zip(languages, columns, strict=True))),))


def build_general_dictionary(pairs):
    filler = [(f"filler{row // 2}", f"Füller{row}") for row in range(MIN_DICTIONARY_ROW_COUNT)]
    return build_glossary([*pairs, *filler])


def translate_line(line, pairs, translator=None, languages=("en", "de")):
    translator = translator or build_translator()
    return translator.translate([line], *languages, glossary=build_glossary(pairs, languages))[0]


@pytest.mark.parametrize(
    ("line", "pairs", "expected"),
    [
        ("The goat sees a goat.", [("goat", "Geiß")], "Der Geiß sieht ein Geiß."),
        ("Goat and lamp.", [("GOAT", "geiß")], "Geiß und Lampe."),
        ("THE GOAT EATS.", [("goat", "Bock")], "DER BOCK FRISST."),
        ("He sees the lamp.", [("lamp", "iLamp C++")], "Er sieht der iLamp C++."),
        ("He sees the lamp.", [("the", "die")], "Er sieht die Lampe."),
        (
            "He sees the street sign.",
            [("street", "Gasse"), ("street sign", "Wegweiser")],
            "Er sieht der Wegweiser.",
        ),
        ("He sees street signs.", [("street sign", "Wegweiser")], "Er sieht Wegweiser."),
        ("He sees the lamps.", [("lamp", "Leuchte")], "Er sieht der Leuchte."),
        ("He sees goats.", [("goat", "Ziege")], "Er sieht Ziegen."),
        ("He sees goats.", [("goat", "Bock"), ("goats", "Böcke")], "Er sieht Böcke."),
        ("The cook sees Munich.", [("Munich", "München")], "Der Koch sieht München."),
        (
            "He sees the <g1>lamp</g1>.",
            [("lamp", "rote Ampel")],
            "Er sieht der <g1>rote Ampel</g1>.",
        ),
        ("The goat sees the lamp.", [("goat", "Lampe")], "Der Lampe sieht der Lampe."),
        ("The goat eats.", [("goat", "Bock"), ("goat", "Ziege")], "Der Ziege frisst."),
        ("The oven eats.", [("oven", "Herd; Koch")], "Der Koch frisst."),
        ("Good morning!", [("Good morning!", "Guten Morgen!")], "Guten Morgen!"),
        ("They don't eat.", [("don't eat", "fasten")], "Sie fasten."),
    ],
)
def test_terms_are_substituted(line, pairs, expected):
    assert translate_line(line, pairs) == expected


@pytest.mark.parametrize(
    ("languages", "line", "pair", "expected"),
    [
        (("en", "zh"), "He sees green goats.", ("goats", "绵羊"), "他看见绿色绵羊。"),
        (("zh", "en"), "他看见绿色山羊。", ("绿色山羊", "ibex"), "He sees ibex."),
        (("tr", "en"), "O görür ırmaklar.", ("IRMAK", "river"), "He sees river."),
        (("ar", "en"), "هو يرى المصباح", ("مِصْبَاح", "lantern"), "He sees lantern"),
    ],
)
def test_terms_match_in_any_script(languages, line, pair, expected):
    assert translate_line(line, [pair], languages=languages) == expected


def test_term_follows_the_alignment():
    translator = build_translator(reverse_words)
    assert translate_line("He sees goats.", [("goats", "Böcke")], translator) == "Böcke sieht er."


@pytest.mark.parametrize("has_alignment", [True, False])
def test_omitted_term_is_inserted(has_alignment):
    translator = build_translator(replace_words(grün=""), has_alignment=has_alignment)
    translation = translate_line("He sees green goats.", [("green", "grüne")], translator)
    assert translation == "Er sieht grüne Ziegen."


def test_general_dictionary_changes_only_unknown_and_uncertain_content_words():
    translator = build_translator(replace_words(lampe="koch"))
    attach_dictionary(translator, lamp=[("koch", 0.3), ("lampe", 0.2)])
    senses = {
        "the": ["umso"],
        "goat": ["Sündenbock"],
        "lamp": ["Funzel", "Lampe", "Schild"],
        "oven": ["Ofen (zum Backen)", "ein Raum, in dem es sehr heiß ist"],
    }
    glossary = build_general_dictionary((t, s) for t, texts in senses.items() for s in texts)
    lines = ["The goat sees the lamp and ovens."]
    translations = translator.translate(lines, "en", "de", glossary=glossary)
    assert translations == ["Der Ziege sieht der Lampe und Ofen."]


def test_later_glossary_overrides_an_earlier_and_the_stored_one(tmp_path):
    translator = build_translator()
    translator.model.glossary = build_glossary([("goat", "Bock"), ("lamp", "Leuchte")])
    (path := tmp_path / "terms.csv").write_text("en,de\ngoat,Geiß\n")
    lines, other_glossary = ["Goat and lamp."], build_glossary([("goat", "Zicke")])
    assert translator.translate(lines, "en", "de") == ["Bock und Leuchte."]
    translations = translator.translate(lines, "en", "de", glossary=[other_glossary, str(path)])
    assert translations == ["Geiß und Leuchte."]
    assert translator.list_word_translations("Goats", "en", "de", path) == ["Geiß", "Bock"]


def test_export_without_checksums_overrides_only_what_the_dictionary_lacks(tmp_path):
    translator = build_translator(replace_words(ziege="koch"))
    attach_dictionary(translator)
    (path := tmp_path / "terms.csv").write_text(
        "from,to,word,translation,confidence,count\nen,de,goat,ziege,0.9,50\n"
        "en,de,lamp,Leuchte,0.9,50\n"
    )
    translations = translator.translate(["The goat sees a lamp."], "en", "de", glossary=path)
    assert translations == ["Der Koch sieht ein Leuchte."]


def test_glossary_applies_to_documents():
    translation = build_translator().translate_document(
        b"# The **goat** eats\n", "a.md", "en", "de", glossary=build_glossary([("goat", "Bock")])
    )
    assert translation == b"# Der **Bock** frisst\n"


def test_given_sentence_returns_its_translation_unless_a_glossary_contradicts_it():
    translator = build_translator()
    translator.model.sentence_pairs = [
        {"en": ["The goat eats.", "Hi. Come in!"], "de": ["Die Geiß äst.", "Hallo, herein!"]}
    ]
    lines = ["- the goat eats", "He sees. The goat eats.", "Hi. Come in!", "The goat eats?"]
    assert translator.translate(lines, "en", "de") == [
        "- Die Geiß äst.",
        "Er sieht. Die Geiß äst.",
        "Hallo, herein!",
        "Der Ziege frisst?",
    ]
    assert translator.translate(["Die Geiß äst."], "de", "en") == ["The goat eats."]
    assert translate_line("The goat eats.", [("goat", "Geiß")], translator) == "Die Geiß äst."
    assert translate_line("The goat eats.", [("goat", "Bock")], translator) == "Der Bock frisst."


def test_glossary_of_another_type_is_refused():
    with pytest.raises(UserError, match="glossary must be a path"):
        build_translator().translate(["A goat."], "en", "de", glossary={"goat": "Bock"})
