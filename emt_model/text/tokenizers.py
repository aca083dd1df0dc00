"""Word tokenizers: Moses, MeCab, jieba, or Unicode word boundaries for any other language."""

import html
import threading
from functools import cache

import regex

from emt_model.errors import UserError
from emt_model.text.apostrophes import find_letter_apostrophes
from emt_model.text.languages import normalize_language_code
from emt_model.text.letter_case import convert_to_lowercase
from emt_model.text.normalization import normalize_text
from emt_model.text.scripts import IDEOGRAPHIC, PHRASE_SPACED, SPACED_WORD_CHARACTER

MOSES_LANGUAGES = "ca cs de el en es et fi fr ga hu is it lt lv nl pl pt ro ru sk sl sv"
MOSES_APOSTROPHE_LANGUAGES = frozenset({"en", "fr", "it", "de", "cs"})
"""Moses has apostrophe rules for the first three. The others follow Multi30k's official files."""
SPACE_TOKEN = "▁"
"""A space in a script such as Thai, where it separates phrases and carries meaning."""
MAX_CHUNK_LENGTH = 1000
"""In characters. On longer input MeCab can crash, and some Moses rules take quadratic time."""

_CHUNK_PATTERN = regex.compile(
    rf"(?P<word>{SPACED_WORD_CHARACTER}{{{MAX_CHUNK_LENGTH},}})"
    rf"|.{{1,{MAX_CHUNK_LENGTH}}}(?:$|(?<=[ 。、，]))|.{{1,{MAX_CHUNK_LENGTH}}}"
)
_LETTER_MASK = "ǂ"
"""A letter that temporarily replaces a character at which a word must not be split."""
_LETTER_MASK_PATTERN = regex.compile(_LETTER_MASK)
_PHRASE_SPACE_PATTERN = regex.compile(rf"(?<={PHRASE_SPACED}) | (?={PHRASE_SPACED})")
_UNSPACED = rf"(?:{IDEOGRAPHIC}|{PHRASE_SPACED})"
_REDUNDANT_SPACE_PATTERN = regex.compile(
    rf"(?<={_UNSPACED}|{SPACE_TOKEN}) | (?={_UNSPACED}|{SPACE_TOKEN})"
    r"| (?=[\p{Terminal_Punctuation}\p{Pe}\p{Pf}%](?!\w))|(?<=[\p{Ps}\p{Pi}¿¡]) "
    r"|(?<=\w) (?=- \w)|(?<=\w -) (?=\w)"
)
_SPACED_QUOTATION_PATTERN = regex.compile(r"""(?<!\S)(["']) ([^"']++)(?<= )\1""")


class Tokenizer:
    """The default tokenizer, which uses ICU's word boundaries.

    ICU keeps combining marks in their words, and has dictionaries for Thai, Lao, Khmer and Burmese.

    >>> get_tokenizer("hi").tokenize("लड़की किताब पढ़ती है।")
    ['लड़की', 'किताब', 'पढ़ती', 'है', '।']
    """

    def __init__(self, language: str) -> None:
        self.language = language
        self.abbreviations: frozenset[str] = frozenset()
        """The words after which a period does not end a sentence, in their usual case."""

    def tokenize(self, text: str) -> list[str]:
        """Return the lowercased tokens of the raw `text`."""
        text = normalize_text(text, decode_entities=True)
        return self.split_words(convert_to_lowercase(text, self.language))

    def split_words(self, text: str) -> list[str]:
        """Return the tokens of `text`, which is normalized and lowercased."""
        if len(text) <= MAX_CHUNK_LENGTH:
            return self._segment_text(text)
        return [
            token
            for chunk in _CHUNK_PATTERN.finditer(text)
            for token in ([chunk[0]] if chunk["word"] else self._segment_text(chunk[0].strip()))
        ]

    def detokenize(self, tokens: list[str]) -> str:
        """Return `tokens` as unescaped text with conventional spacing."""
        text = " ".join(map(html.unescape, tokens))
        text = _SPACED_QUOTATION_PATTERN.sub(lambda m: m[1] + m[2].strip() + m[1], text)
        return _REDUNDANT_SPACE_PATTERN.sub("", text).replace(SPACE_TOKEN, " ")

    def _segment_text(self, text: str) -> list[str]:
        from icu4py.breakers import WordBreaker

        text = _PHRASE_SPACE_PATTERN.sub(f" {SPACE_TOKEN} ", text)
        text, masked_characters = mask_characters(text, find_letter_apostrophes(text))
        return unmask_characters(" ".join(WordBreaker(text, self.language)), masked_characters)


class MosesTokenizer(Tokenizer):
    """The preprocessing of Multi30k's official files: lowercase, normalize, tokenize and escape.

    >>> get_tokenizer("en").tokenize("A man's dog, running.")
    ['a', 'man', '&apos;s', 'dog', ',', 'running', '.']
    """

    _FAST_PATH_PATTERN = regex.compile(r"(?:[a-zß-öø-ÿ-]+,? )*([a-zß-öø-ÿ-]+)\.?")
    """Only words, commas and a final period. Most captions match, and cost a tenth of the time."""
    _PLAIN_TOKENS_PATTERN = regex.compile(r"[a-z0-9ß-öø-ÿ ,.-]*+")
    _WORD_PART_PATTERN = regex.compile(r"(?<=[\p{L}\p{M}])[\p{M}\u200c\u200d]|(?<=l)·(?=l)")
    """Characters at which Moses would split a word."""
    _CATALAN_ELISION_PATTERN = regex.compile(r"(?<=(?<![\w'’-])[dlmnst]['’]) ?(?=\w)")
    _CLITIC_PATTERN = regex.compile(r"(?<=\w) ' (?=\w\b)")

    def __init__(self, language: str) -> None:
        import sacremoses

        super().__init__(language)
        self._normalizer = sacremoses.MosesPunctNormalizer(language)
        self._tokenizer = sacremoses.MosesTokenizer(language)
        self._detokenizer = sacremoses.MosesDetokenizer(language)
        self.abbreviations = frozenset(self._tokenizer.NONBREAKING_PREFIXES)

    def detokenize(self, tokens: list[str]) -> str:
        text = " ".join(tokens).replace(SPACE_TOKEN, " ")
        if self._PLAIN_TOKENS_PATTERN.fullmatch(text):
            return text.replace(" ,", ",").replace(" .", ".")
        text = self._CLITIC_PATTERN.sub("'", html.unescape(text))
        if self.language == "ca":
            text = self._CATALAN_ELISION_PATTERN.sub("", text)
        return str(self._detokenizer.detokenize(text.split(), unescape=False))

    def _segment_text(self, text: str) -> list[str]:
        match = self._FAST_PATH_PATTERN.fullmatch(text)
        if match and match[1] not in self.abbreviations:
            return text.replace(",", " ,").replace(".", " .").split()
        if self.language == "ca":
            text = self._CATALAN_ELISION_PATTERN.sub(" ", text)
        indices = [match.start() for match in self._WORD_PART_PATTERN.finditer(text)]
        if self.language not in MOSES_APOSTROPHE_LANGUAGES:
            indices += find_letter_apostrophes(text)
        text, masked_characters = mask_characters(text, indices)
        # The Perl script reads each line with its newline, and one rule for quotes depends on it.
        text = self._tokenizer.tokenize(self._normalizer.normalize(text + "\n"), return_str=True)
        return unmask_characters(text, masked_characters)


class MeCabTokenizer(Tokenizer):
    """The tokenizer for Japanese, with the IPA dictionary."""

    def __init__(self, language: str) -> None:
        try:
            import ipadic
            from fugashi import GenericTagger
        except ModuleNotFoundError as error:
            raise UserError(
                "Japanese requires fugashi, which has no build for Python 3.15. Use Python 3.14."
            ) from error

        super().__init__(language)
        self._tagger = GenericTagger(f"{ipadic.MECAB_ARGS} -Owakati")
        self._tagger_lock = threading.Lock()

    def _segment_text(self, text: str) -> list[str]:
        with self._tagger_lock:
            return list(self._tagger.parse(text).split())


class JiebaTokenizer(Tokenizer):
    """The tokenizer for Chinese."""

    def _segment_text(self, text: str) -> list[str]:
        import rjieba

        return " ".join(rjieba.cut(text)).split()


_TOKENIZER_CLASSES: dict[str, type[Tokenizer]] = {
    "ja": MeCabTokenizer,
    "zh": JiebaTokenizer,
    **dict.fromkeys(MOSES_LANGUAGES.split(), MosesTokenizer),
}


def mask_characters(text: str, indices: list[int]) -> tuple[str, list[str]]:
    """Return `text` with a letter at each of `indices`, and the characters that it replaces."""
    if not indices:
        return text, []
    indices = sorted({*indices, *(match.start() for match in _LETTER_MASK_PATTERN.finditer(text))})
    characters = list(text)
    for index in indices:
        characters[index] = _LETTER_MASK
    return "".join(characters), [text[index] for index in indices]


def unmask_characters(spaced_tokens: str, masked_characters: list[str]) -> list[str]:
    """Return the tokens of `spaced_tokens`, with the effect of `mask_characters` reverted."""
    characters = iter(masked_characters)
    return _LETTER_MASK_PATTERN.sub(lambda m: next(characters, m[0]), spaced_tokens).split()


@cache
def get_tokenizer(language_code: str) -> Tokenizer:
    """Return the cached tokenizer for `language_code`."""
    language = normalize_language_code(language_code).split("-")[0]
    return _TOKENIZER_CLASSES.get(language, Tokenizer)(language)
