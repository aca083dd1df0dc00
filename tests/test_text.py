import gzip
import json
import sys
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emt_model import UserError
from emt_model.text.normalization import JOINER
from emt_model.text.sentence_splitting import MAX_SENTENCE_TOKENS, split_sentences
from emt_model.text.tokenizers import MosesTokenizer, get_tokenizer
from emt_model.text.vocabulary import SPECIAL_TOKENS, UNK, Vocabulary

TOKEN_LISTS = st.lists(st.text("abcé@", min_size=1, max_size=12), min_size=1, max_size=30)


@pytest.mark.parametrize("language", ["en", "de", "fr"])
def test_tokens_match_the_official_files(mirror_directory, language):
    corpus_directory, actual, expected = mirror_directory / "multi30k" / "task1", [], []
    for official_path in sorted((corpus_directory / "tok").glob(f"*.{language}")):
        raw_path = corpus_directory / "raw" / f"{official_path.name.split('.')[0]}.{language}.gz"
        lines = gzip.decompress(raw_path.read_bytes()).decode().removesuffix("\n").split("\n")
        actual += [" ".join(get_tokenizer(language).tokenize(line)) for line in lines]
        expected += official_path.read_text("utf-8").removesuffix("\n").split("\n")
    assert len(actual) > 2000
    mismatch_count = sum(
        line != reference for line, reference in zip(actual, expected, strict=True)
    )
    assert mismatch_count <= len(actual) / 1000


def test_japanese_tokenizer_preserves_every_character(mirror_directory):
    rows = (mirror_directory / "samples" / "coco-1000.ja.jsonl").read_text("utf-8").splitlines()
    for row in rows[:200]:
        text = json.loads(row)["sentences"][0]
        tokens = "".join(get_tokenizer("ja").tokenize(text))
        assert normalize("NFKC", tokens) == "".join(normalize("NFKC", text).lower().split())


def test_japanese_without_fugashi_raises_a_one_line_user_error(monkeypatch):
    monkeypatch.setitem(sys.modules, "fugashi", None)  # makes the import raise ModuleNotFoundError
    get_tokenizer.cache_clear()
    with pytest.raises(UserError, match=r"Japanese requires fugashi.*Use Python 3\.14") as error:
        get_tokenizer("ja")
    assert len(str(error.value).splitlines()) == 1
    assert get_tokenizer("en").tokenize("A dog.") == ["a", "dog", "."]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("ja", "赤い円が二つある。", "赤い 円 が 二つ ある 。"),
        ("ZH-hans", "一只狗在草地上奔跑。", "一只 狗 在 草地 上 奔跑 。"),
        ("th", "สุนัขวิ่งบนหญ้า", "สุนัข วิ่ง บน หญ้า"),
        ("hi", "बिल्ली छत पर है।", "बिल्ली छत पर है ।"),
        ("pt-BR", "Um cão, correndo.", "um cão , correndo ."),
        ("sw", "Mbwa anakimbia!", "mbwa anakimbia !"),
        ("th", "แมวนอน นกบิน", "แมว นอน ▁ นก บิน"),
        ("zh", "他在Los Angeles跑步。", "他 在 los angeles 跑步 。"),
        ("nl", "Drie foto's van 's nachts.", "drie foto's van 's nachts ."),
        ("ca", "L'àvia col·loca l'olla.", "l' àvia col·loca l' olla ."),
        ("de", "Er springt auf's Dach.", "er springt auf &apos; s dach ."),
        ("ru", "Ко́шка спит.", "ко́шка спит ."),
        ("en", "Meet Ẹ̀kọ́.", "meet ẹ̀kọ́ ."),
        ("sm", "'O le i'a.", "'o le i'a ."),
        ("cak", "Jun ak' wawe'.", "jun ak' wawe' ."),
        ("sw", "Anasema 'habari yako' sasa.", "anasema ' habari yako ' sasa ."),
        ("hi", 'वह "हाँ" कहती है।', 'वह " हाँ " कहती है ।'),
    ],
)
def test_tokenize_and_detokenize_are_inverses(language, text, expected):
    assert get_tokenizer(language).tokenize(text) == expected.split()
    assert get_tokenizer(language).detokenize(expected.split()) == text.lower()


@given(st.sampled_from(["en", "ja", "zh", "hi"]), st.text() | st.text("a@ \t\n\xa0\u2028" + JOINER))
def test_tokens_contain_no_whitespace_or_joiner(language, text):
    tokens = get_tokenizer(language).tokenize(text)
    assert " ".join(tokens).split() == tokens
    assert JOINER not in "".join(tokens)


@given(
    st.sampled_from(["en", "de", "fr"]),
    st.from_regex(MosesTokenizer._FAST_PATH_PATTERN.pattern, fullmatch=True),
)
def test_fast_path_matches_sacremoses(language, text):
    moses = get_tokenizer(language)
    assert moses.tokenize(text) == moses._tokenizer.tokenize(moses._normalizer.normalize(text))


@given(TOKEN_LISTS, st.sampled_from([{}, {"merge_count": 5}, {"split_compounds": True}]))
def test_decode_inverts_encode(tokens, options):
    vocabulary = Vocabulary.learn([tokens * 3, tokens[:2] * 9], **options)
    assert UNK not in vocabulary.encode(tokens)
    assert vocabulary.decode(vocabulary.encode(tokens)) == tokens


@given(st.lists(st.sampled_from(["dog", "a", ".", ",", "cat.", "!", ")"]), max_size=300))
def test_split_sentences_preserves_text_and_limits_length(tokens):
    sentences = split_sentences(tokens)
    assert "".join(token for sentence in sentences for token in sentence) == "".join(tokens)
    assert all(0 < len(sentence) <= MAX_SENTENCE_TOKENS for sentence in sentences)


def test_turkish_is_lowercased_with_dotless_i():
    assert get_tokenizer("tr").tokenize("ILIK İÇECEK") == ["ılık", "içecek"]


def test_vocabulary_merges_spellings_into_the_most_frequent():
    vocabulary = Vocabulary.learn([["fuß", "fuß", "fuss", "أرنب", "أرنب", "أَرْنَبٌ"]])
    assert vocabulary.counts[-2:] == [3, 3]
    assert vocabulary.decode(vocabulary.encode(["fuss", "ارنب"])) == ["fuß", "أرنب"]


def test_unnormalized_stored_vocabulary_resolves_to_its_usual_spelling():
    vocabulary = Vocabulary([*SPECIAL_TOKENS, "أرنب", "ارنب"], [0, 0, 0, 0, 9, 1])
    assert vocabulary.segment_tokens(["ارنب", "أَرْنَبٌ"]) == ["أرنب", "أرنب"]
