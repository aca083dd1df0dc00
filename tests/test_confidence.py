import numpy as np
import pytest
from scipy.special import expit
from scripted_translators import attach_dictionary, build_translator, replace_words

from benchmarks.confidence import COEFFICIENT_SIGNS, fit_coefficients
from emt_model.data.glossary import Glossary
from emt_model.data.glossary_table import GlossaryTable
from emt_model.inference.confidence import COEFFICIENTS

LINE = "The green goat sees a lamp."


def translate_line(line, distort=list, glossary=None, **entries):
    translator = build_translator(distort)
    attach_dictionary(translator, **entries)
    return translator.translate_detailed([line], "en", "de", glossary=glossary)[0][0]


@pytest.mark.parametrize(
    ("line", "distort", "entries", "expected"),
    [
        ("The green goat sees a kettle.", list, {}, ("unknown", "kettle")),
        (LINE, replace_words(grün=""), {}, ("dropped", "green")),
        (LINE, list, {"lamp": [("lampe", 0.2)]}, ("uncertain", "lamp")),
        (LINE, replace_words(lampe="koch"), {}, ("uncertain", "lamp")),
    ],
)
def test_warning_names_the_source_word_and_lowers_confidence(line, distort, entries, expected):
    translation = translate_line(line, distort, **entries)
    assert [(warning.type, warning.word) for warning in translation.warnings] == [expected]
    assert line[slice(*translation.warnings[0].span)] == expected[1]
    assert 0 < translation.confidence < translate_line(LINE).confidence < 1


def test_names_numbers_and_function_words_cause_no_warning():
    translation = translate_line("The cook sees 14 goats near Oslo.", replace_words(der=""))
    assert translation.warnings == []


def test_glossary_term_causes_no_warning():
    glossary = Glossary((GlossaryTable({"en": ["oven"], "de": ["Ofen"]}),))
    assert translate_line("He sees the oven.", glossary=glossary).warnings == []


@pytest.mark.parametrize(
    "line",
    [
        "Der Koch sieht ein Schild.",
        "厨师看见绿色山羊。",
        "Quarterly revenue exceeded the forecast.",
    ],
)
def test_wrong_language_and_another_domain_score_low(line):
    assert translate_line(line).confidence < 0.2


@pytest.mark.parametrize("line", ["", "12:30"])
def test_line_without_words_is_certain(line):
    assert translate_line(line).to_json() == {"text": line, "confidence": 1.0, "warnings": []}


def test_system_without_a_dictionary_warns_of_unknown_and_dropped_words():
    translator = build_translator(replace_words(grün=""))
    translation = translator.translate_detailed(["He sees a green oven."], "en", "de")[0][0]
    assert [warning[:2] for warning in translation.warnings] == [
        ("dropped", "green"),
        ("unknown", "oven"),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("The goat eats.", "en"), ("der Koch schläft", "de"), ("羊看见", "zh"), ("هو يرى", "ar")],
)
def test_language_is_detected(text, expected):
    assert build_translator().detect_language(text)[0][0] == expected


@pytest.mark.parametrize("text", ["", "42", "Собака бежит"])
def test_text_in_no_known_language_is_detected_with_low_confidence(text):
    assert build_translator().detect_language(text)[0][1] <= 0.25


def test_fitting_recovers_the_coefficients_of_generated_data():
    features = np.random.default_rng(0).normal(size=(500, 1 + len(COEFFICIENTS)))
    features[:, 0] = 1
    expected = np.array([-0.5, *COEFFICIENT_SIGNS]) / 2
    weights = fit_coefficients(features, expit(features @ expected))
    assert weights == pytest.approx(expected, abs=0.01)
