"""A sentence-initial preposition stays with its object."""

import pytest
from scripted_translators import attach_dictionary, build_translator


def reorder_words(order):
    return lambda pairs: [pairs[index] for index in order]


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ([1, 2, 3, 0, 4, 5], "Near the lamp eats a goat."),
        ([0, 1, 2, 3, 4, 5], "Near the lamp eats a goat."),
        ([4, 5, 3, 0, 1, 2], "A goat eats near the lamp."),
        ([1, 5, 3, 0, 4, 2], "The goat eats near a lamp."),
    ],
)
def test_preposition_is_moved_only_if_it_has_the_wrong_object(order, expected):
    translator = build_translator(reorder_words(order))
    attach_dictionary(translator)
    assert translator.translate(["Nahe der Lampe frisst ein Ziege."], "de", "en") == [expected]


def test_language_without_inversion_keeps_the_order_of_the_system():
    translator = build_translator(reorder_words([1, 0, 2]))
    attach_dictionary(translator)
    assert translator.translate(["Yakın ışık keçi."], "tr", "en") == ["Lamp near goat."]
