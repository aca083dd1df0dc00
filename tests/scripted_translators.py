"""A `Translator` around a small scripted system, which isolates the text front end."""

from collections import Counter
from types import SimpleNamespace

from emt_model import Translator
from emt_model.data.corpus import list_directions
from emt_model.data.glossary import Glossary
from emt_model.inference.translation import Translation
from emt_model.text.tokenizers import get_tokenizer
from emt_model.text.truecasing import Truecaser
from emt_model.text.vocabulary import SPECIAL_TOKENS, Vocabulary

WORD_TABLE = """
en a the goat goats cook lamp sees eats is are not they he and green white street sign up near
de ein der Ziege Ziegen Koch Lampe sieht frisst ist sind nicht sie er und grün weiß Straße Schild hoch nahe
zh 一只 这 山羊 羊群 厨师 灯 看见 吃 是 都是 不 他们 他 和 绿色 白色 街道 牌子 向上 附近
tr bir şu keçi keçiler inek ışık görür yer dır dırlar değil onlar o ve yeşil ak sokak tabela yukarı yakın
ar ال هذا عنزة ماعز طباخ مصباح يرى يأكل يكون يكونون لا هم هو و أخضر أبيض شارع لافتة فوق قرب
"""  # noqa: E501
WORDS = {row.split()[0]: row.split()[1:] for row in WORD_TABLE.strip().splitlines()}


class ScriptedSystem:
    """Translates word by word, copies unknown words, and then applies `distort`.

    `distort` maps a list of (word, source index) pairs to another.
    """

    image_requirement = "ignored"

    def __init__(self, vocabularies, distort, has_alignment):
        self.vocabularies, self.distort, self.has_alignment = vocabularies, distort, has_alignment
        self.directions = list_directions(vocabularies)
        self.inputs = []

    def translate(self, sentences, direction, image_features, options):
        source_words, target_words = (map(str.lower, WORDS[code]) for code in direction)
        table = dict(zip(source_words, target_words, strict=True))
        self.inputs += sentences
        n_best_lists = []
        for tokens in sentences:
            pairs = self.distort([(table.get(token, token), i) for i, token in enumerate(tokens)])
            words = [word for word, _ in pairs]
            alignment = [index for _, index in pairs] if self.has_alignment else None
            n_best_lists.append([Translation(words, -1.0, [-0.5] * len(words), alignment)])
        return n_best_lists


def build_translator(distort=list, *, has_alignment=True, rare_words=()):
    """Return a translator whose vocabularies have `WORDS`, and `rare_words` with a count of 2."""
    vocabularies, truecasers = {}, {}
    for language, words in WORDS.items():
        counts = Counter({word.lower(): 50 for word in words})
        counts.update({"。" if language == "zh" else ".": 100, ",": 20})
        extra_words = [word for code, word in rare_words if code == language]
        counts.update(
            token for word in extra_words * 2 for token in get_tokenizer(language).tokenize(word)
        )
        vocabularies[language] = Vocabulary(
            [*SPECIAL_TOKENS, *counts], [0] * 4 + [*counts.values()]
        )
        truecasers[language] = Truecaser({word.lower(): word for word in [*words, *extra_words]})
    model = SimpleNamespace(
        name="scripted",
        system=ScriptedSystem(vocabularies, distort, has_alignment),
        truecasers=truecasers,
        glossary=Glossary(),
        sentence_pairs=[],
        word_contexts={},
        extract_image_features=lambda paths: None,
    )
    return Translator(model)


def attach_dictionary(translator, **overrides):
    """Give the system a confident dictionary of `WORDS`, with `overrides` as entries."""

    def get_translation_table(direction):
        pairs = zip(*(map(str.lower, WORDS[code]) for code in direction), strict=True)
        return {word: overrides.get(word, [(translation, 0.9)]) for word, translation in pairs}

    translator.model.system.dictionary = SimpleNamespace(
        get_translation_table=get_translation_table,
        get_translations=lambda word, direction: get_translation_table(direction).get(
            word, [(word, 1.0)]
        ),
    )


def reverse_words(pairs):
    """Reverse the word order, except for a final full stop."""
    end = len(pairs) - (pairs[-1][0] in ".。")
    return [*reversed(pairs[:end]), *pairs[end:]]


def drop_numbers(pairs):
    """Act as a system that cannot copy."""
    return [(word, index) for word, index in pairs if not word.isdecimal()]


def replace_words(**replacements):
    """Return a distortion that replaces the given words. An empty replacement deletes one."""
    return lambda pairs: [
        (replacements.get(word, word), index)
        for word, index in pairs
        if replacements.get(word, word)
    ]
