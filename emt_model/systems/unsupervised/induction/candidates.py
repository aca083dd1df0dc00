"""The translation candidates of every token, from the captions and all further evidence."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import scipy.sparse as sp
import torch

from emt_model.data.corpus import Corpus, Direction
from emt_model.systems.unsupervised.induction.glossary_links import compute_glossary_scores
from emt_model.systems.unsupervised.induction.glossary_senses import mix_glossary_senses
from emt_model.systems.unsupervised.induction.image_vectors import compute_image_vectors
from emt_model.systems.unsupervised.induction.prior_scores import WordPairs
from emt_model.systems.unsupervised.induction.retrieval import CandidateTable, retrieve_candidates
from emt_model.systems.unsupervised.induction.self_learning import match_frequent_words
from emt_model.systems.unsupervised.induction.token_candidates import (
    TokenCandidates,
    compute_mutual_probabilities,
)
from emt_model.systems.unsupervised.induction.vocabularies import (
    append_sentences,
    collect_training_text,
    recount_vocabulary,
)
from emt_model.systems.unsupervised.induction.word_alignment import (
    compute_correlations,
    list_shared_image_texts,
    run_model_1,
)
from emt_model.systems.unsupervised.induction.word_statistics import WordStatistics
from emt_model.text.vocabulary import UNK, Vocabulary

CORRELATION_WEIGHT, GLOSSARY_WEIGHT = 1.0, 0.4
"""The weights in a word similarity. Words that translate each other correlate by about 0.4."""
LINK_TEMPERATURE = 0.03
"""Converts link scores to probabilities, for a word whose contexts cannot choose."""
CERTAIN_LINK_SCORE = 0.4
"""A word whose best link is weaker gets proportionally less confidence."""
MAX_OVERRIDDEN_COUNT = 10
"""A rarer word gets its best link even if self-learning cannot select that rare target word."""
OVERRIDE_MARGIN = 0.1
"""By which that link must exceed the links to frequent words."""
IMAGE_NULL_PROBABILITY, SENTENCE_NULL_PROBABILITY = 0.6, 0.3
"""The share of words with no counterpart. Two captions of an image mention different things."""
CAPTION_LINK_WEIGHT = 0.4
"""The weight of the captions' dictionary when the monolingual text is matched."""
MIN_MONOLINGUAL_PROBABILITY = 0.25
"""Of both directions together. Below it, copying a word, which is often a name, is safer."""


def induce_candidates(
    corpus: Corpus, vocabularies: dict[str, Vocabulary], iteration_count: int
) -> Iterator[tuple[Direction, TokenCandidates]]:
    """Yield the candidates of each direction, after `iteration_count` self-learning iterations."""
    image_vectors = compute_image_vectors(corpus)
    statistics, monolingual_statistics = {}, {}
    for language, vocabulary in vocabularies.items():
        text = collect_training_text(corpus, language)
        statistics[language] = WordStatistics(vocabulary, text, image_vectors)
        monolingual_statistics[language] = statistics[language]
        if sentences := corpus.monolingual.get(language):
            text = append_sentences(text, sentences)
            vocabulary = recount_vocabulary(vocabulary, text.tokens)
            monolingual_statistics[language] = WordStatistics(vocabulary, text, image_vectors)

    for direction in map(Direction._make, combinations(vocabularies, 2)):
        source, target = (vocabularies[language] for language in direction)
        terms = corpus.list_terms(direction)
        glossary_scores = compute_glossary_scores(terms, direction, source, target)
        link_scores = GLOSSARY_WEIGHT * glossary_scores
        link_scores += CORRELATION_WEIGHT * _correlate_tokens(corpus, direction, source, target)
        sides = [statistics[language] for language in direction]
        forward, backward = _match_tokens(sides[0], sides[1], link_scores, iteration_count)
        _apply_links(forward, link_scores, source, sides[1], target)
        _apply_links(backward, link_scores.T.tocsr(), target, sides[0], source)
        if any(map(corpus.monolingual.get, direction)):
            link_scores += CAPTION_LINK_WEIGHT * compute_mutual_probabilities(forward, backward)
            sides = [monolingual_statistics[language] for language in direction]
            tables = _match_tokens(sides[0], sides[1], link_scores, iteration_count)
            matches = compute_mutual_probabilities(*tables)
            matches *= matches > MIN_MONOLINGUAL_PROBABILITY
            forward.replace_rows(matches * (np.array(source.counts) == 0)[:, None])
            backward.replace_rows(matches.T * (np.array(target.counts) == 0)[:, None])
        priors = forward.build_matrix(len(target)), backward.build_matrix(len(source))
        _apply_alignments(forward, corpus, direction, vocabularies)
        _apply_alignments(backward, corpus, direction.reversed, vocabularies)
        if terms:
            aligned = forward.build_matrix(len(target)), backward.build_matrix(len(source))
            for side, candidates, scores, languages in (
                (0, forward, glossary_scores, (source, target)),
                (1, backward, glossary_scores.T, (target, source)),
            ):
                matrices = aligned[side], aligned[1 - side].T, priors[side]
                candidates.replace_rows(mix_glossary_senses(*matrices, scores, *languages))
        yield from ((direction, forward), (direction.reversed, backward))


def _correlate_tokens(
    corpus: Corpus, direction: Direction, source: Vocabulary, target: Vocabulary
) -> sp.csr_array:
    """Return each token pair's correlation over sentence pairs or shared images, the higher one."""
    pair_scores, image_scores = (
        compute_correlations(texts, source, target)
        for texts in (
            corpus.list_sentence_pairs(direction),
            list_shared_image_texts(corpus, direction),
        )
    )
    return pair_scores.maximum(image_scores)


def _match_tokens(
    source: WordStatistics, target: WordStatistics, link_scores: sp.csr_array, iteration_count: int
) -> tuple[TokenCandidates, TokenCandidates]:
    """Return the candidates of both directions, indexed by token id as `link_scores` is."""
    word_scores = link_scores[source.token_ids][:, target.token_ids].astype(np.float32)
    pairs = WordPairs(source, target, word_scores)
    source_side, target_side = match_frequent_words(pairs, iteration_count)
    forward = retrieve_candidates(pairs, source_side, target_side)
    backward = retrieve_candidates(pairs.reversed, target_side, source_side)
    return (
        _index_by_token(forward, source, target, link_scores.shape[0]),
        _index_by_token(backward, target, source, link_scores.shape[1]),
    )


def _index_by_token(
    table: CandidateTable, source: WordStatistics, target: WordStatistics, vocabulary_size: int
) -> TokenCandidates:
    shape = vocabulary_size, table.probabilities.size(1)
    candidates = TokenCandidates(torch.full(shape, UNK), torch.zeros(shape))
    candidates.token_ids[source.token_ids] = torch.tensor(target.token_ids)[table.word_indices]
    candidates.probabilities[source.token_ids] = table.probabilities
    return candidates


def _apply_links(
    candidates: TokenCandidates,
    link_scores: sp.csr_array,
    source: Vocabulary,
    target_statistics: WordStatistics,
    target: Vocabulary,
) -> None:
    """Translate by their links the words that self-learning cannot, in place in `candidates`.

    Those are the words that no caption has, and the rare words whose translation is rare too.
    Among equal links, the one that the captions use is preferred.
    """
    source_counts, best_scores = np.array(source.counts), link_scores.max(1).toarray()
    matched_scores = link_scores[:, target_statistics.token_ids[: target_statistics.cutoff]]
    thresholds = (matched_scores.max(1).toarray() + OVERRIDE_MARGIN) * (source_counts > 0)
    is_replaced = (source_counts <= MAX_OVERRIDDEN_COUNT) & (best_scores > thresholds)
    links = sp.coo_array(link_scores * is_replaced[:, None])
    links.eliminate_zeros()
    weights = np.exp((links.data - best_scores[links.row]) / LINK_TEMPERATURE)
    weights *= np.array(target.counts)[links.col] + 1
    certainties = (best_scores / CERTAIN_LINK_SCORE).clip(max=1)
    links.data = weights / np.bincount(links.row, weights)[links.row] * certainties[links.row]
    candidates.replace_rows(links)


def _apply_alignments(
    candidates: TokenCandidates,
    corpus: Corpus,
    direction: Direction,
    vocabularies: dict[str, Vocabulary],
) -> None:
    """Re-estimate `candidates` in place on the shared images, and then on the sentence pairs."""
    source, target = (vocabularies[language] for language in direction)
    for texts, null_probability in (
        (list_shared_image_texts(corpus, direction), IMAGE_NULL_PROBABILITY),
        (corpus.list_sentence_pairs(direction), SENTENCE_NULL_PROBABILITY),
    ):
        if texts:
            prior = candidates.build_matrix(len(target))
            candidates.replace_rows(run_model_1(texts, source, target, prior, null_probability))
