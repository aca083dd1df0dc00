"""Lexicon induction from shared images, sentence pairs, a glossary and monolingual text."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import toy

from emt_model.data.corpus import MISSING_INDEX, Direction
from emt_model.systems import SYSTEMS, get_system_class
from emt_model.systems.model_training import train_model
from emt_model.systems.unsupervised.induction.glossary_links import compute_glossary_scores
from emt_model.text.vocabulary import Vocabulary

DIRECTION = Direction("en", "de")
EXPECTED_STEMS = {"red": "rot", "blue": "blau", "green": "grün", "two": "zwei", "three": "drei"}


def train_dictionary(corpus):
    return train_model("lexicon", toy.build_settings("lexicon"), corpus).system.dictionary


def translate_word(dictionary, word, direction=DIRECTION):
    return dictionary.get_translations(word, direction)[0][0]


def assert_expected_stems(dictionary):
    translations = {word: translate_word(dictionary, word) for word in EXPECTED_STEMS}
    assert all(map(str.startswith, translations.values(), EXPECTED_STEMS.values())), translations


def build_glossary(*entries):
    return {DIRECTION: [(term.split(), translation.split()) for term, translation in entries]}


def remove_images(corpus):
    train = {
        language: replace(captions, feature_indices=np.full(len(captions), MISSING_INDEX))
        for language, captions in corpus.train.items()
    }
    return replace(corpus, train=train, features=torch.empty(0, 1))


def build_pairs(count):
    return {language: toy.build_captions(language, range(count), True) for language in DIRECTION}


def test_shared_images_determine_translations_if_the_features_are_noise():
    corpus = toy.build_corpus(parallel=True)
    features = torch.randn(corpus.features.shape, generator=torch.Generator().manual_seed(0))
    assert_expected_stems(train_dictionary(replace(corpus, features=features.half())))


@pytest.mark.parametrize(
    "evidence",
    [{"parallel": build_pairs(60)}, {"glossary": build_glossary(*EXPECTED_STEMS.items())}],
    ids=["pairs", "glossary"],
)
def test_pairs_or_a_glossary_replace_images(evidence):
    corpus, settings = remove_images(toy.build_corpus()), toy.build_settings("lexicon")
    assert "has an image" in get_system_class("lexicon").get_skip_reason(settings, corpus)
    corpus = replace(corpus, **evidence)
    assert get_system_class("lexicon").get_skip_reason(settings, corpus) is None
    assert_expected_stems(train_dictionary(corpus))


def test_contexts_choose_among_senses_and_glossary_translates_absent_words():
    glossary = build_glossary(
        ("red", "rot"),
        ("red", "kommunist"),
        ("red", "kreis"),
        ("walrus", "walross"),
        ("to waddle", "watscheln"),
    )
    dictionary = train_dictionary(replace(toy.build_corpus(), glossary=glossary))
    assert translate_word(dictionary, "red").startswith("rot")
    assert translate_word(dictionary, "walrus") == "walross"
    assert translate_word(dictionary, "walross", DIRECTION.reversed) == "walrus"
    assert translate_word(dictionary, "waddle") == "watscheln"


def test_glossary_translates_a_frequent_word_whose_meaning_the_other_captions_omit():
    corpus = toy.build_corpus(parallel=True)
    captions = corpus.train["de"]
    tokens = [[word for word in words if not word.startswith("blau")] for words in captions.tokens]
    train = corpus.train | {"de": replace(captions, tokens=tokens)}
    corpus = replace(corpus, train=train, glossary=build_glossary(("blue", "blau")))
    dictionary = train_dictionary(corpus)
    assert translate_word(dictionary, "blue") == "blau"
    assert translate_word(dictionary, "red").startswith("rot")


@pytest.mark.parametrize(
    ("language", "lemma", "form", "other_word"),
    [
        ("tr", "köpek", "köpekler", "kedi"),
        ("zh", "狗", "小狗", "猫"),
        ("qu", "allqu", "allquta", "misi"),
    ],
)
def test_lemma_links_its_inflected_form(language, lemma, form, other_word):
    source = Vocabulary.learn([[form, other_word]] * 3)
    target = Vocabulary.learn([["dogs", "the", "the", "the"]] * 3)
    scores = compute_glossary_scores(
        [([lemma], ["the", "dog"])], Direction(language, "en"), source, target
    ).toarray()
    form_scores = scores[source.token_to_id[form]]
    assert target.tokens[form_scores.argmax()] == "dogs"
    assert not scores[source.token_to_id[other_word]].any()


def test_monolingual_text_adds_words_and_changes_no_caption_word():
    corpus = toy.build_corpus()
    monolingual = {
        language: [
            [new_word if token == old_word else token for token in tokens]
            for tokens in corpus.train[language].tokens
            if old_word in tokens
        ]
        for language, old_word, new_word in (
            ("en", "left", "portside"),
            ("de", "links", "backbord"),
        )
    }
    expected_table = train_dictionary(corpus).get_translation_table(DIRECTION)
    dictionary = train_dictionary(replace(corpus, monolingual=monolingual))
    assert expected_table.items() <= dictionary.get_translation_table(DIRECTION).items()
    assert translate_word(dictionary, "portside") == "backbord"


@pytest.mark.parametrize("name", SYSTEMS)
def test_only_lexicon_and_roundtrip_are_passed_the_evidence(name):
    corpus = replace(
        toy.build_corpus(),
        parallel=build_pairs(3),
        glossary=build_glossary(("red", "rot")),
        monolingual={"en": [["red"]]},
    )
    corpus = get_system_class(name).select_training_data(toy.build_settings(name), corpus)
    is_passed = set(map(bool, (corpus.parallel, corpus.glossary, corpus.monolingual)))
    assert is_passed == {name in ("lexicon", "roundtrip")}
