"""A negation reaches the output of a system whose dictionary lacks or mistranslates it."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted_translators import attach_dictionary, build_translator, replace_words, reverse_words

from emt_model.text.negations import NegationWords


def build_dictionary_translator(distort=list, **overrides):
    translator = build_translator(distort)
    attach_dictionary(translator, **overrides)
    return translator


def build_negation_words(language):
    return NegationWords(SimpleNamespace(language=language, get_usual_spelling=str))


@pytest.mark.parametrize(
    ("sentence", "target", "expected"),
    [
        ("The goat eats without a lamp.", "de", "Der Ziege frisst ohne ein Lampe."),
        ("The cook sees no goat.", "de", "Der Koch sieht kein Ziege."),
        ("The cook never eats.", "tr", "Şu inek asla yer."),
        ("The lamp isn't green.", "zh", "这灯是不绿色。"),
        ("never", "de", "nie"),
    ],
)
def test_negation_is_translated(sentence, target, expected):
    assert build_dictionary_translator().translate([sentence], "en", target) == [expected]


def test_mistranslated_negation_is_hidden_from_the_system():
    translator = build_dictionary_translator(**{"not": [("grün", 0.9)]})
    assert translator.translate(["The lamp is not white."], "en", "de") == [
        "Der Lampe ist nicht weiß."
    ]
    assert "not" not in translator.model.system.inputs[0]


@pytest.mark.parametrize("replacement", ["", "hoch"])
def test_negation_that_the_system_omits_or_replaces_is_restored(replacement):
    translator = build_dictionary_translator(replace_words(nicht=replacement))
    assert translator.translate(["The lamp is not white."], "en", "de") == [
        "Der Lampe ist nicht weiß."
    ]


def test_negation_far_from_its_neighbors_is_moved_to_the_negated_word():
    def move_mask_to_front(pairs):
        return sorted(pairs, key=lambda pair: pair[0] != "0")

    translator = build_dictionary_translator(move_mask_to_front)
    assert translator.translate(["The cook sees a goat without lamp."], "en", "de") == [
        "Der Koch sieht ein Ziege ohne Lampe."
    ]


def test_glossary_overrides_the_built_in_translation(tmp_path):
    (path := tmp_path / "terms.csv").write_text("en,de\nno,keinerlei\n")
    translator = build_dictionary_translator()
    assert translator.translate(["The cook sees no goat."], "en", "de", glossary=path) == [
        "Der Koch sieht keinerlei Ziege."
    ]


def test_translated_negation_gets_no_warning():
    translator = build_dictionary_translator()
    ((translation,),) = translator.translate_detailed(["The cook never eats."], "en", "de")
    assert translation.warnings == []


@pytest.mark.parametrize(("entry", "expected"), [(("grün", 0.6), "not"), (("nicht", 0.9), "nicht")])
def test_target_without_a_list_gets_a_confident_translation_or_a_copy(monkeypatch, entry, expected):
    monkeypatch.setattr("emt_model.text.negations.read_json", lambda _: {"en": {"not": ["not"]}})
    translator = build_dictionary_translator(replace_words(nicht=""), **{"not": [entry]})
    assert translator.translate(["The lamp is not white."], "en", "de") == [
        f"Der Lampe ist {expected} weiß."
    ]


def test_system_without_a_dictionary_is_not_corrected():
    translator = build_translator(replace_words(nicht=""))
    assert translator.translate(["The lamp is not white."], "en", "de") == ["Der Lampe ist weiß."]


@pytest.mark.parametrize(
    ("language", "sentence", "expected"),
    [
        ("uk", "він ніколи не спить", {1: "never", 2: None}),
        ("uk", "він не спить без ковдри", {1: "not", 3: "without"}),
        ("uk", "немає капелюха і він зовсім не сміється", {0: "no", 5: "not"}),
        ("fr", "il ne fait pas un pas", {3: "not"}),
        ("pt", "um cão no parque", {}),
        ("qu", "no mana", {}),
    ],
)
def test_find_negations(language, sentence, expected):
    assert build_negation_words(language).find_negations(sentence.split()) == expected


@given(
    st.lists(st.sampled_from(["goat", "sees", "0", "not", "never", "no"]), min_size=1, max_size=8),
    st.sampled_from([list, reverse_words, replace_words(nicht="", **{"0": ""})]),
)
def test_each_negation_and_number_appears_once(words, distort):
    (text,) = build_dictionary_translator(distort).translate([" ".join(words)], "en", "de")
    for word, translation in {"not": "nicht", "never": "nie", "no": "kein", "0": "0"}.items():
        assert text.lower().split().count(translation) == words.count(word)
