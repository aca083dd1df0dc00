"""The words whose translation by a speaker would help a model most."""

import html
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import regex

from emt_model.data.corpus import Direction
from emt_model.data.glossary import Glossary
from emt_model.inference.translator import Translator
from emt_model.inference.word_lexicon import WordLexicon
from emt_model.text.language_profile import LanguageProfile

EXAMPLE_LENGTH = 10
"""In tokens. The sentence closest to this length shows a word's sense, and is quick to read."""
UNCERTAINTY_EXPONENT = 3
"""A word of middling confidence usually has several right translations, and gains little."""
SATURATION_SHARE = 0.001
"""Of all tokens. The model translates a more frequent word by its context, which one fixed
translation cannot follow, so further occurrences add little."""

_is_word = regex.compile(r"\p{L}[\p{L}\p{M}'’-]*").fullmatch


class TermSuggestion(NamedTuple):
    direction: Direction
    word: str
    guess: str
    """The model's translation, or "" if it has none."""
    example: str
    frequency: int


def suggest_terms(
    translator: Translator,
    directions: Sequence[Direction],
    term_count: int,
    examples: Mapping[str, Sequence[str]],
    *,
    count_examples: bool = False,
    glossary: Glossary,
) -> list[TermSuggestion]:
    """Return the `term_count` content words with the highest frequency times uncertainty.

    `examples` has raw sentences by language. With `count_examples`, their words add to the training
    frequencies. The chosen terms of `glossary` and of the model's own are omitted.
    """
    candidates = []
    for direction in directions:
        line_translator = translator.get_line_translator(direction)
        lexicon, source = line_translator.lexicon, line_translator.lexicon.source
        indexes = [i for i in line_translator.get_term_indexes(glossary) if not i.is_dictionary]
        example_by_word, counts = _index_examples(examples.get(direction.source, ()), source)
        counts = Counter(source.counts) + (counts if count_examples else Counter())
        total_count = counts.total()
        contexts = translator.model.word_contexts.get(direction.source, {})
        for token, count in counts.items():
            if not _is_word(token) or lexicon.is_function_word(token):
                continue
            if any(index.list_senses(token) for index in indexes):
                continue
            example = example_by_word.get(token) or _render_context(contexts.get(token, ""), source)
            suggestion = TermSuggestion(direction, source.restore_case(token), "", example, count)
            candidates.append((_compute_priority(token, count, total_count, lexicon), suggestion))
    candidates.sort(key=lambda candidate: -candidate[0])
    suggestions = [suggestion for _, suggestion in candidates[:term_count]]
    return [s for direction in directions for s in _add_guesses(translator, direction, suggestions)]


def _compute_priority(token: str, count: int, total_count: int, lexicon: WordLexicon) -> float:
    """Return the saturating `count` of `token`, times the model's uncertainty about its meaning."""
    confidence = lexicon.get_confidence(token)
    if candidates := lexicon.table.get(token):
        is_function_word, stem_word = lexicon.reversed.is_function_word, lexicon.target.stem_word
        if sum(p if is_function_word(word) else -p for word, p in candidates) > 0:
            return 0.0
        # A choice between the forms of one word is no uncertainty that a speaker can remove.
        best_stem = stem_word(candidates[0][0])
        confidence = min(1.0, sum(p for word, p in candidates if stem_word(word) == best_stem))
    weight = count / (1 + count / (SATURATION_SHARE * total_count))
    return weight * (1 - confidence) ** UNCERTAINTY_EXPONENT


def _index_examples(
    sentences: Iterable[str], profile: LanguageProfile
) -> tuple[dict[str, str], Counter[str]]:
    """Return each word's example sentence, and its number of occurrences."""
    best_examples: dict[str, tuple[int, str]] = {}
    counts = Counter[str]()
    for sentence in sentences:
        tokens = list(map(profile.get_usual_spelling, profile.tokenizer.tokenize(sentence)))
        counts.update(tokens)
        distance = abs(len(tokens) - EXAMPLE_LENGTH)
        for token in tokens:
            if token not in best_examples or distance < best_examples[token][0]:
                best_examples[token] = distance, sentence
    return {word: " ".join(text.split()) for word, (_, text) in best_examples.items()}, counts


def _render_context(context: str, profile: LanguageProfile) -> str:
    if not context:
        return ""
    phrase = profile.tokenizer.detokenize(list(map(profile.restore_case, context.split())))
    return f"… {html.unescape(phrase)} …"


def _add_guesses(
    translator: Translator, direction: Direction, suggestions: list[TermSuggestion]
) -> Iterator[TermSuggestion]:
    """Yield the `suggestions` of `direction`, each with the model's translation of its word."""
    suggestions = [suggestion for suggestion in suggestions if suggestion.direction == direction]
    if translator.model.system.image_requirement == "required":
        yield from suggestions
        return
    n_best_lists = translator.translate_detailed([s.word for s in suggestions], *direction)
    for suggestion, (translation,) in zip(suggestions, n_best_lists, strict=True):
        is_unknown = any(warning.type == "unknown" for warning in translation.warnings)
        yield suggestion._replace(guess="" if is_unknown else translation.text)
