"""Word links from text that corresponds: sentence pairs, and the captions of shared images."""

from collections.abc import Iterable
from itertools import chain

import numpy as np
import scipy.sparse as sp

from emt_model.data.corpus import Corpus, Direction, TokenPairs, group_indices_by_value
from emt_model.text.normalization import JOINER
from emt_model.text.vocabulary import Tokens, Vocabulary

VARIANCE_SMOOTHING = 5
"""In texts. It shrinks the correlation of rare words, so a link grows with its evidence."""
MIN_CORRELATION = 0.02
"""Weaker links are dropped, which keeps the matrix sparse."""

MAX_LINK_COUNT = 10_000_000
"""The number of possible links that IBM Model 1 holds. More pairs are subsampled."""
EM_ITERATION_COUNT = 4
"""More iterations overfit the rare words."""
PRIOR_COUNT = 3
"""The number of aligned occurrences that outweigh a word's prior translations."""
PRIOR_SMOOTHING = 0.05
"""The weight of the unigram model in the first iteration, which admits new translations."""


def list_shared_image_texts(corpus: Corpus, direction: Direction) -> TokenPairs:
    """Return the concatenated captions of each image that has some in both languages."""
    source_texts, target_texts = (
        {
            image_id: [token for index in indices for token in captions.tokens[index]]
            for image_id, indices in group_indices_by_value(captions.image_ids).items()
        }
        for captions in (corpus.train[language] for language in direction)
    )
    return [(text, target_texts[key]) for key, text in source_texts.items() if key in target_texts]


def compute_correlations(pairs: TokenPairs, source: Vocabulary, target: Vocabulary) -> sp.csr_array:
    """Return the smoothed correlation (source tokens, target tokens) of occurring in `pairs`."""
    if not pairs:
        return sp.csr_array((len(source), len(target)))
    occurrences = [bags.sign() for bags in _count_pair_tokens(pairs, source, target)]
    links = sp.coo_array(occurrences[0].T @ occurrences[1])
    source_counts, target_counts = (
        matrix.sum(0)[indices] for matrix, indices in zip(occurrences, links.coords, strict=True)
    )
    links.data -= source_counts * target_counts / len(pairs)
    for counts in (source_counts, target_counts):
        links.data /= np.sqrt(counts * (1 - counts / len(pairs)) + VARIANCE_SMOOTHING)
    links.data[links.data < MIN_CORRELATION] = 0
    links.eliminate_zeros()
    return sp.csr_array(links)


def run_model_1(
    pairs: TokenPairs,
    source: Vocabulary,
    target: Vocabulary,
    prior: sp.csr_array,
    null_probability: float,
) -> sp.csr_array:
    """Return P(target token | source token) under IBM Model 1 (Brown et al. 1993).

    `prior` has the same shape, and is the mean of a Dirichlet prior. It explains the known words of
    a pair, which leaves few candidates for the others. A token outside `pairs` keeps its prior.
    `null_probability` is the share of target words that translate no source word.
    """
    source_bags, target_bags = _count_pair_tokens(pairs, source, target)
    link_count = int(np.diff(source_bags.indptr).astype(np.int64) @ np.diff(target_bags.indptr))
    stride = 1 + link_count // MAX_LINK_COUNT
    source_bags, targets = source_bags[::stride], target_bags[::stride].tocoo()
    source_shares = sp.csr_array(source_bags / source_bags.sum(1).clip(min=1)[:, None])
    # One row for each target token of each pair, with the share of each source token of that pair.
    links = source_shares[targets.row].tocoo()
    if not links.nnz:
        return prior
    link_keys = links.col.astype(np.int64) * len(target) + targets.col[links.row]
    entry_keys, entry_indices = np.unique(link_keys, return_inverse=True)
    source_ids, target_ids = np.divmod(entry_keys, len(target))
    unigram_probabilities = target_bags.sum(0) / target_bags.sum()
    null_likelihoods = null_probability * unigram_probabilities[targets.col]
    prior_probabilities = prior[source_ids, target_ids]

    probabilities = prior_probabilities + PRIOR_SMOOTHING * unigram_probabilities[target_ids]
    for _ in range(EM_ITERATION_COUNT):
        likelihoods = (1 - null_probability) * links.data * probabilities[entry_indices]
        totals = np.bincount(links.row, likelihoods, targets.nnz) + null_likelihoods
        counts = np.bincount(entry_indices, likelihoods * (targets.data / totals)[links.row])
        source_totals = np.bincount(source_ids, counts, len(source)) + PRIOR_COUNT
        probabilities = (counts + PRIOR_COUNT * prior_probabilities) / source_totals[source_ids]
    link_counts = sp.csr_array((counts, (source_ids, target_ids)), prior.shape)
    return sp.csr_array((link_counts + PRIOR_COUNT * prior) / source_totals[:, None])


def _count_pair_tokens(
    pairs: TokenPairs, source: Vocabulary, target: Vocabulary
) -> tuple[sp.csr_array, sp.csr_array]:
    source_texts, target_texts = zip(*pairs, strict=True)
    return _count_tokens(source_texts, source), _count_tokens(target_texts, target)


def _count_tokens(texts: Iterable[Tokens], vocabulary: Vocabulary) -> sp.csr_array:
    """Return the counts (texts, vocabulary) of the known tokens in `texts`, except affixes."""
    word_ids = {word: i for word, i in vocabulary.token_to_id.items() if JOINER not in word}
    id_lists = [
        [word_ids[word] for word in vocabulary.segment_tokens(tokens) if word in word_ids]
        for tokens in texts
    ]
    rows = np.repeat(np.arange(len(id_lists)), list(map(len, id_lists)))
    columns = np.fromiter(chain.from_iterable(id_lists), np.int64)
    return sp.csr_array((np.ones(len(rows)), (rows, columns)), (len(id_lists), len(vocabulary)))
