"""Raw text through `Translator`, with a scripted system."""

import unicodedata

import pytest
from scripted_translators import (
    attach_dictionary,
    build_translator,
    drop_numbers,
    replace_words,
    reverse_words,
)

from emt_model import UserError

TRANSLATOR = build_translator(rare_words=[("en", "Oslo"), ("en", "Danish"), ("de", "Fischer")])


def translate_line(line, direction="en-de", translator=TRANSLATOR):
    return translator.translate([line], *direction.split("-"))[0]


def read_model_input(line, direction="en-de"):
    translator = build_translator(rare_words=[("en", "Danish"), ("de", "Fischer")])
    translate_line(line, direction, translator)
    return [" ".join(tokens) for tokens in translator.model.system.inputs]


@pytest.mark.parametrize("line", [";", "~~~~", "[ ]", "?!", "42", "🎈", " \t", "", "0:07 --> 0:09"])
def test_line_without_letters_is_copied_and_not_decoded(line):
    assert translate_line(line) == line
    assert read_model_input(line) == []


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("* A goat eats.", "* Ein Ziege frisst."),
        ("   12) A goat eats.  ", "   12) Ein Ziege frisst.  "),
        ("> - [x] The lamp", "> - [x] Der Lampe"),
        ("### The lamp", "### Der Lampe"),
        ("A goat\t\t8\tA lamp", "Ein Ziege\t\t8\tEin Lampe"),
        ("| A goat | A lamp |", "| Ein Ziege | Ein Lampe |"),
        ("A goat\r\n\n  A lamp\rA cook\n", "Ein Ziege\r\n\n  Ein Lampe\rEin Koch\n"),
        ("<li>A goat<br>A lamp</li>", "<li>Ein Ziege<br>Ein Lampe</li>"),
        ("A goat eats.   A cook sees.", "Ein Ziege frisst.   Ein Koch sieht."),
    ],
)
def test_layout_is_preserved_and_bypasses_the_model(line, expected):
    assert translate_line(line) == expected
    assert all(
        sentence.rstrip(" .").replace(" ", "").isalpha() for sentence in read_model_input(line)
    )


@pytest.mark.parametrize(
    ("direction", "line", "expected"),
    [
        ("en-de", "A cook sees 12,345.6 goats.", "Ein Koch sieht 12.345,6 Ziegen."),
        ("en-de", "A lamp is $7.25.", "Ein Lampe ist $7,25."),
        ("de-en", "Der Koch sieht 3,125 kg.", "The cook sees 3.125 kg."),
        ("de-en", "Der Koch sieht 8.000 Ziegen.", "The cook sees 8,000 goats."),
        ("de-en", "Der Koch sieht 1.2.2031.", "The cook sees 1.2.2031."),
        ("ar-en", "طباخ يرى ٣٫٥ ماعز.", "Cook sees 3.5 goats."),
    ],
)
def test_numbers_take_the_separators_of_the_target(direction, line, expected):
    (translation,) = TRANSLATOR.translate_detailed([line], *direction.split("-"))[0]
    assert translation.text == expected
    assert "ambiguous_number" not in [warning.type for warning in translation.warnings]


@pytest.mark.parametrize(
    ("line", "expected", "number"),
    [
        ("Der Koch sieht 7.5 Ziegen.", "The cook sees 7.5 goats.", "7.5"),
        ("3,125", "3,125", "3,125"),
    ],
)
def test_ambiguous_number_is_copied_with_a_warning(line, expected, number):
    (translation,) = TRANSLATOR.translate_detailed([line], "de", "en")[0]
    assert translation.text == expected
    assert [(w.type, w.word) for w in translation.warnings] == [("ambiguous_number", number)]


@pytest.mark.parametrize(
    ("direction", "line", "sentence_count"),
    [
        ("en-de", "Dr. Okafor sees a goat.", 1),
        ("en-de", "A cook sees approx. 9 goats and misc. lamps.", 1),
        ("en-de", "A goat sees up. A cook sees a DVD. The lamp is green.", 3),
        ("en-de", "A goat eats. 4 goats are white.", 2),
        ("en-de", "a goat eats. the lamp is green.", 2),
        ("en-de", "A cook sees a.org/x?y=1. The lamp is green.", 2),
        ("de-en", "Der Koch sieht die 101. Ziege, z. B. nahe Prof. Quandt.", 1),
        ("de-en", "Der Koch sieht 7. Der Koch frisst.", 2),
        ("zh-en", "厨师看见山羊。“灯是绿色！”", 2),
    ],
)
def test_sentence_boundaries(direction, line, sentence_count):
    assert len(read_model_input(line, direction)) == sentence_count


@pytest.mark.parametrize(
    ("direction", "line", "expected"),
    [
        ("en-de", "Is the goat green?", "Ist der Ziege grün?"),
        ("en-de", "The goat is green?!", "Der Ziege ist grün?!"),
        ("en-de", "The goat is green", "Der Ziege ist grün"),
        ("en-de", "The goat eats...", "Der Ziege frisst..."),
        ("en-de", 'He sees "a goat".', 'Er sieht "ein Ziege".'),
        ("en-de", "He sees ‘a goat.’ He eats.", "Er sieht ‘ein Ziege.’ Er frisst."),
        ("en-de", "“He eats. He sees!” the cook sees.", "“Er frisst. Er sieht!” der Koch sieht."),
        ("de-en", "Er sieht »ein Schild« (und „Ziegen“).", "He sees »a sign« (and „goats“)."),
        ("de-en", "Er sieht « ein Schild » hoch.", "He sees « a sign » up."),
        ("en-zh", "He eats. Is he green?", "他吃。是他绿色？"),
        ("zh-en", "厨师看见“山羊”。街道是绿色？", "Cook sees “goat”. Street is green?"),
        ("en-ar", "Is he green?", "يكون هو أخضر؟"),
    ],
)
def test_quotation_marks_and_final_mark_are_restored(direction, line, expected):
    assert translate_line(line, direction) == expected


def test_quoted_words_that_the_system_omits_are_copied():
    translator = build_translator(replace_words(bravo=""))
    assert translate_line('He sees "bravo".', translator=translator) == 'Er sieht "bravo".'


@pytest.mark.parametrize(
    ("direction", "line", "plain_line"),
    [
        ("de-en", "Der Koch ist weiss nahe Strasse.", "Der Koch ist weiß nahe Straße."),
        ("de-en", "Der Zie\xadge ist gr&uuml;n.", "Der Ziege ist grün."),
        ("de-en", unicodedata.normalize("NFD", "Er sieht Özgür grün."), "Er sieht Özgür grün."),
        ("en-de", "The \u200egoat\u200f&nbsp;sees a ﬁg.", "The goat sees a fig."),
        ("en-de", "Ｔｈｅ ｇｏａｔ ｅａｔｓ．", "The goat eats."),
        ("en-de", "The Goat Sees A Green Lamp.", "The goat sees a green lamp."),
        ("en-de", "They’re green and he&#39;s white.", "They are green and he is white."),
        ("en-de", "The goat isn't green.", "The goat is not green."),
        ("ar-en", "عَنْزَةٌ ياكل اخضر.", "عنزة يأكل أخضر."),
    ],
)
def test_spelling_variant_translates_as_the_plain_spelling(direction, line, plain_line):
    assert translate_line(line, direction) == translate_line(plain_line, direction)


@pytest.mark.parametrize(
    ("direction", "line", "expected"),
    [
        ("de-en", "DER KOCH IST WEISS.", "THE COOK IS WHITE."),
        ("en-de", "THE COOK SEES a.org/Up.", "DER KOCH SIEHT a.org/Up."),
        ("en-de", "He sees 2 mA and 2 MA.", "Er sieht 2 mA und 2 MA."),
        ("en-de", "eBook is green.", "eBook ist grün."),
        ("en-tr", "Cook sees lamp. Lamp is green.", "İnek görür ışık. Işık dır yeşil."),
        ("tr-en", "IŞIK GÖRÜR İNEK.", "LAMP SEES COOK."),
        ("en-de", "green", "grün"),
        ("en-de", "goat", "Ziege"),
    ],
)
def test_letter_case_follows_the_source(direction, line, expected):
    assert translate_line(line, direction) == expected


def append_hallucination(pairs):
    return [*pairs, *((word, -1) for word in ["sieht", "ein", "grün", "schild", "."])]


def test_single_word_gives_a_word():
    assert translate_line("and", translator=build_translator(append_hallucination)) == "und"


def test_single_word_is_looked_up_in_the_dictionary():
    translator = build_translator(append_hallucination)
    attach_dictionary(translator, lamp=[("lampe", 0.6), ("schild", 0.3)])
    assert [text for text, _ in translator.n_best(["lamp"], "en", "de", 3)[0]] == [
        "Lampe",
        "Schild",
    ]


@pytest.mark.parametrize(
    ("direction", "line", "name"),
    [
        ("en-de", "The cook sees Oslo.", "Oslo"),
        ("en-de", "The cook sees Dr. Green and a goat.", "Dr. Green"),
        ("en-de", "The cook is near White Quay.", "White Quay"),
        ("en-de", "The cook sees Ẹ̀kọ́.", "Ẹ̀kọ́"),
        ("en-de", "The cook sees 박지은 감독.", "박지은 감독"),
        ("en-zh", "The cook sees Ярослав.", "Ярослав"),
        ("zh-en", "厨师看见San Remo。", "San Remo"),
        ("de-en", "Der Koch sieht Lübeck.", "Lübeck"),
        ("de-en", "Der Koch sieht Wendy's.", "Wendy's"),
        ("de-en", "Der Koch und Frau Koch sind grün.", "Frau Koch"),
    ],
)
def test_name_is_copied_and_hidden_from_the_model(direction, line, name):
    (translation,) = TRANSLATOR.translate_detailed([line], *direction.split("-"))[0]
    assert [word.token for word in translation.source_words if word.is_protected] == [name]
    assert translation.text.count(name) == 1


def test_known_noun_and_language_name_reach_the_model():
    assert read_model_input("Er sieht Fischer.", "de-en") == ["er sieht fischer ."]
    assert read_model_input("The cook is Danish.") == ["the cook is danish ."]


@pytest.mark.parametrize(
    ("direction", "line", "replacements", "expected"),
    [
        ("en-de", "He sees seven goats.", {"seven": "neun"}, "Er sieht sieben Ziegen."),
        ("en-de", "He sees seven goats.", {"seven": "7"}, "Er sieht 7 Ziegen."),
        ("en-de", "He sees seven goats.", {"seven": ""}, "Er sieht sieben Ziegen."),
        ("en-de", "He sees forty-two goats.", {}, "Er sieht zweiundvierzig Ziegen."),
        (
            "en-de",
            "Two goats eats two hundred goats.",
            {},
            "Zwei Ziegen frisst zweihundert Ziegen.",
        ),
        (
            "en-de",
            "Two sees six goats.",
            {"two": "sechs", "six": "zwei"},
            "Zwei sieht sechs Ziegen.",
        ),
        ("de-en", "Er sieht ein Schild.", {}, "He sees a sign."),
        ("en-zh", "He sees five goats.", {"five": "三只"}, "他看见五只羊群。"),
        ("zh-en", "厨师看见四个羊群。", {"四个": "two"}, "Cook sees four goats."),
    ],
)
def test_number_word_keeps_its_value(direction, line, replacements, expected):
    rare_words = [("zh", "四个")]
    translator = build_translator(replace_words(**replacements), rare_words=rare_words)
    assert translate_line(line, direction, translator) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("He sees <b>green goats</b> up.", "Hoch <b>Ziegen grün</b> sieht er."),
        ("<g1>He <g2>sees</g2></g1> green goats.", "Ziegen grün <g1><g2>sieht</g2> er</g1>."),
        ("<g1>He sees green goats.</g1>", "<g1>Ziegen grün sieht er.</g1>"),
        ("He sees gr<g1>ee</g1>n goats<x2/>.", "Ziegen <g1>grün</g1> sieht er<x2/>."),
        ("He sees<x1/> green goats.", "Ziegen grün sieht<x1/> er."),
        ("He sees 🌿 green goats. 🎈", "Ziegen grün sieht 🌿 er. 🎈"),
        ("He sees 9:15 and 8:45.", "8:45 und 9:15 sieht er."),
    ],
)
def test_tags_and_protected_spans_follow_their_words(line, expected):
    assert translate_line(line, translator=build_translator(reverse_words)) == expected


def test_protected_span_is_inserted_if_the_system_omits_it():
    line = "He sees 9:15 goats and 3 goats."
    expected = "Er sieht 9:15 Ziegen und 3 Ziegen."
    assert translate_line(line, translator=build_translator(drop_numbers)) == expected


def test_detailed_translation_has_spans_in_both_texts():
    line = "- The <b>go&#97;t</b> sees 2.5. He eats!"
    (translation,) = build_translator(reverse_words).translate_detailed([line], "en", "de")[0]
    assert translation.text == "- 2,5 sieht <b>Ziege</b> der. Frisst er!"
    assert [
        (
            translation.text[slice(*word.span)],
            line[slice(*word.source_span)],
            word.token,
            word.log_prob,
        )
        for word in translation.words
    ] == [
        ("2,5", "2.5", "2,5", -0.5),
        ("sieht", "sees", "sieht", -0.5),
        ("Ziege", "go&#97;t", "ziege", -0.5),
        ("der", "The", "der", -0.5),
        (".", ".", ".", 0),
        ("Frisst", "eats", "frisst", -0.5),
        ("er", "He", "er", -0.5),
        ("!", "!", "!", 0),
    ]
    assert [word.token for word in translation.source_words][:3] == ["the", "goat", "sees"]


@pytest.mark.parametrize(
    ("sentences", "options", "message"),
    [
        (["ok", None], {}, r"sentences\[1\] must be a string, not NoneType"),
        (None, {}, "must be a list of strings"),
        (["ok"], {"beam_size": 0}, "beam size must be from 1"),
    ],
)
def test_invalid_argument_raises_user_error(sentences, options, message):
    with pytest.raises(UserError, match=message):
        TRANSLATOR.translate(sentences, "en", "de", **options)
