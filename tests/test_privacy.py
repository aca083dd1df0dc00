import pytest
import toy

from emt_model import Translator
from emt_model.systems import SYSTEMS, WORD_SYSTEMS, get_system_class
from emt_model.systems.model_training import train_model
from emt_model.text.tokenizers import get_tokenizer
from emt_model.text.truecasing import Truecaser

PRIVATE_CAPTION = "A star of Quillfeather, 0481-2297365, at yusra.k@mailbox.test, 欧阳娜娜."
PRIVATE_WORDS = ["quillfeather", "2297365", "yusra", "mailbox"]


@pytest.mark.parametrize("name", SYSTEMS | WORD_SYSTEMS)
def test_only_nearest_neighbor_stores_a_word_seen_once(name):
    corpus = toy.build_corpus(parallel=True)
    corpus.train["en"].tokens[0] = get_tokenizer("en").tokenize(PRIVATE_CAPTION)
    vocabularies = get_system_class(name).learn_vocabularies(toy.build_settings(name), corpus)
    stored_text = repr(vocabularies)
    stored_words = [word for word in PRIVATE_WORDS if word in stored_text]
    assert stored_words == (PRIVATE_WORDS if name == "nearest_neighbor" else [])


def test_truecaser_stores_no_word_seen_once():
    forms = Truecaser.learn([PRIVATE_CAPTION, "A star of Oslo.", "In Oslo."]).forms
    assert forms == {"star": "star", "of": "of", "oslo": "Oslo"}


@pytest.mark.parametrize("name", WORD_SYSTEMS)
def test_word_system_trains_without_the_captions_seen_once(name):
    corpus = toy.build_word_corpus()
    corpus.train["en"].tokens[0] = ["quillfeather"]
    translator = Translator(train_model(name, toy.build_settings(name), corpus))
    assert translator.translate(["red", "on the left"], "en", "de") == ["rot", "links"]
    assert "quillfeather" not in translator.model.system.vocabularies["en"].tokens
