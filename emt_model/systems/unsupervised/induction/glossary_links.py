"""Word links from a glossary, which holds lemmas, phrases, rare senses and noise.

A link only raises a similarity. Contexts, images and frequencies choose among a word's links, and
override a link that nothing else supports.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import regex
import scipy.sparse as sp

from emt_model.data.corpus import Direction, TokenPairs
from emt_model.text.normalization import JOINER
from emt_model.text.stemming import MIN_STEM_LENGTH, get_stemmer
from emt_model.text.subwords import CompoundSplitter
from emt_model.text.vocabulary import UNK, Tokens, Vocabulary

MAX_PHRASE_LENGTH = 4
"""In words. A longer entry is a definition, whose words do not translate the term."""
PHRASE_WEIGHT = 0.9
"""Relative to a single word. It is divided among the phrase's words."""
FUNCTION_WORD_SHARE = 0.005
"""A word with this share of all occurrences has half weight in a phrase, as "to" in "to run"."""
INFLECTION_WEIGHT = 0.85
"""The match of a word with a lemma that has its stem. It is less if they share only a root."""
MIN_ENDING_SHARE = 0.03
"""An ending of this share of the lemmas marks the citation form, as the infinitive's does."""
ENDING_LENGTHS = 2, 3
AMBIGUITY_EXPONENT = 0.1
"""Weakens the links of a word that has many."""
MATCH_EXPONENT = 3
"""Matches are summed in this power, which approximates the maximum over a word pair's entries."""

_is_ideographic = regex.compile(r"\p{Han}").match


def select_short_terms(terms: TokenPairs) -> TokenPairs:
    """Return the entries of `terms` that are not definitions."""
    return [pair for pair in terms if max(map(len, pair)) <= MAX_PHRASE_LENGTH]


def compute_glossary_scores(
    terms: TokenPairs, direction: Direction, source: Vocabulary, target: Vocabulary
) -> sp.csr_array:
    """Return scores (source tokens, target tokens) up to 1 from the entries `terms`."""
    if not (terms := select_short_terms(terms)):
        return sp.csr_array((len(source), len(target)))
    source_matches = _match_terms([pair[0] for pair in terms], source, direction.source)
    target_matches = _match_terms([pair[1] for pair in terms], target, direction.target)
    scores = sp.coo_array(
        source_matches.power(MATCH_EXPONENT).T @ target_matches.power(MATCH_EXPONENT)
    )
    powers = scores.data.clip(max=1)
    source_totals, target_totals = (
        np.bincount(indices, powers)[indices].clip(min=1) for indices in scores.coords
    )
    scores.data = (
        powers ** (1 / MATCH_EXPONENT) / (source_totals * target_totals) ** AMBIGUITY_EXPONENT
    )
    return sp.csr_array(scores)


def _match_terms(terms: Sequence[Tokens], vocabulary: Vocabulary, language: str) -> sp.csr_array:
    """Return how far each token expresses each term, as weights (terms, tokens) up to 1."""
    lemma_indices: dict[str, int] = {}
    rows, columns, weights = [], [], []
    half_weight_count = FUNCTION_WORD_SHARE * sum(vocabulary.counts) + 1
    for row, words in enumerate(terms):
        words = [word for word in words if any(map(str.isalnum, word))]
        counts = [vocabulary.counts[vocabulary.token_to_id.get(word, UNK)] for word in words]
        contents = [1 / (1 + count / half_weight_count) for count in counts]
        for word, content in zip(words, contents, strict=True):
            rows.append(row)
            columns.append(lemma_indices.setdefault(word, len(lemma_indices)))
            share = content / sum(contents)
            weights.append(max(PHRASE_WEIGHT * share**0.5, share**2))
    lemmas = sp.csr_array((weights, (rows, columns)), (len(terms), len(lemma_indices)))
    matches = sp.csr_array(lemmas @ _match_lemmas(list(lemma_indices), vocabulary, language))
    matches.data = matches.data.clip(max=1)
    return matches


def _match_lemmas(lemmas: list[str], vocabulary: Vocabulary, language: str) -> sp.csr_array:
    """Return weights (lemmas, tokens) for the tokens that are forms of each lemma."""
    splitter = vocabulary.subwords
    get_stem = get_stemmer(
        language, splitter.suffixes if isinstance(splitter, CompoundSplitter) else ()
    )
    ending_counts = Counter(lemma[-length:] for lemma in lemmas for length in ENDING_LENGTHS)
    min_ending_count = max(2, MIN_ENDING_SHARE * len(lemmas))
    endings = [ending for ending, count in ending_counts.items() if count >= min_ending_count]
    indices_by_stem, indices_by_root = defaultdict(list), defaultdict(list)
    for index, lemma in enumerate(lemmas):
        indices_by_stem[get_stem(lemma)].append(index)
        for root in {lemma, *map(lemma.removesuffix, endings)}:
            indices_by_root[root].append(index)

    weights = {}
    for token, token_id in vocabulary.token_to_id.items():
        if JOINER not in token and (vocabulary.counts[token_id] or token not in indices_by_root):
            for root in _iterate_roots(token):
                for index in indices_by_root.get(root, ()):
                    weights[index, token_id] = INFLECTION_WEIGHT * (len(root) / len(token)) ** 0.5
            for index in indices_by_stem.get(get_stem(token), ()):
                weights[index, token_id] = INFLECTION_WEIGHT
    for index, lemma in enumerate(lemmas):
        parts = [part for part in vocabulary.segment_tokens([lemma]) if JOINER not in part]
        weight = PHRASE_WEIGHT * len(parts) ** -0.5 if len(parts) > 1 else 1
        for token_id in filter(None, map(vocabulary.token_to_id.get, parts)):
            weights[index, token_id] = max(weight, weights.get((index, token_id), 0))
        if lemma in vocabulary.token_to_id:
            weights[index, vocabulary.token_to_id[lemma]] = 1
    coordinates = np.array(list(weights), np.int64).reshape(-1, 2).T
    return sp.csr_array(
        (list(weights.values()), tuple(coordinates)), (len(lemmas), len(vocabulary))
    )


def _iterate_roots(word: str) -> Iterator[str]:
    """Yield the prefixes of `word` that can be a root. In ideographs, suffixes can be too."""
    if _is_ideographic(word):
        for index in range(1, len(word)):
            yield from (word[:index], word[index:])
    else:
        yield from (word[:length] for length in range(MIN_STEM_LENGTH, len(word) + 1))
