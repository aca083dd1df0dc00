"""The text and the vocabulary of each language, as the evidence extends them.

The captions and the sentence pairs determine the subwords and the counts. A word that only the
glossary or the monolingual text has is appended with the count 0, so it changes no frequency.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from emt_model.data.corpus import MISSING_INDEX, Captions, Corpus
from emt_model.systems.unsupervised.induction.glossary_links import select_short_terms
from emt_model.text.spelling import SpellingIndex
from emt_model.text.vocabulary import UNK, Tokens, Vocabulary

MIN_MONOLINGUAL_COUNT = 5
"""A rarer word has too few contexts to be translated."""
MAX_MONOLINGUAL_WORD_COUNT = 10_000
"""The most frequent new words are kept. Time is linear in their number."""
MAX_HEADWORD_PHRASE_LENGTH = 2
"""In words. A glossary term of this length contributes its words, as "to run" does."""


def append_sentences(captions: Captions, sentences: Iterable[Tokens]) -> Captions:
    """Return `captions` followed by the `sentences` that it lacks, which have no image."""
    known_sentences = set(map(tuple, captions.tokens))
    new_sentences = [tokens for tokens in sentences if tuple(tokens) not in known_sentences]
    missing_indices = np.full(len(new_sentences), MISSING_INDEX)
    return Captions(
        captions.texts + list(map(" ".join, new_sentences)),
        captions.tokens + new_sentences,
        *(
            np.concatenate([indices, missing_indices])
            for indices in (captions.feature_indices, captions.pair_ids, captions.image_ids)
        ),
    )


def collect_training_text(corpus: Corpus, language: str) -> Captions:
    """Return the captions in `language`, followed by its side of the given sentence pairs."""
    if language not in corpus.parallel:
        return corpus.train[language]
    return append_sentences(corpus.train[language], corpus.parallel[language].tokens)


def extend_vocabulary(vocabulary: Vocabulary, corpus: Corpus, language: str) -> Vocabulary:
    """Return `vocabulary` with the words of the evidence that it lacks, each with the count 0.

    Another spelling of a caption word is not added, because it would change that word's subwords.
    """
    spellings = SpellingIndex(_count_words(collect_training_text(corpus, language).tokens))
    monolingual_words = [
        word
        for word, count in _count_words(corpus.monolingual.get(language, [])).most_common()
        if count >= MIN_MONOLINGUAL_COUNT and UNK in vocabulary.encode([word])
    ]
    pair_sentences = corpus.parallel[language].tokens if language in corpus.parallel else []
    candidate_words = chain(
        monolingual_words[:MAX_MONOLINGUAL_WORD_COUNT],
        (word for word in _count_words(pair_sentences) if UNK in vocabulary.encode([word])),
        _iterate_glossary_words(corpus, language),
    )
    new_words = [
        word
        for word in dict.fromkeys(candidate_words)
        if word not in vocabulary.token_to_id
        and any(map(str.isalpha, word))
        and spellings.get_usual_spelling(word) == word
    ]
    return replace(
        vocabulary,
        tokens=vocabulary.tokens + new_words,
        counts=vocabulary.counts + [0] * len(new_words),
    )


def _count_words(sentences: Iterable[Tokens]) -> Counter[str]:
    return Counter(chain.from_iterable(sentences))


def _iterate_glossary_words(corpus: Corpus, language: str) -> Iterator[str]:
    """Yield the words of the short glossary terms in `language`."""
    for direction in corpus.directions:
        if direction.source == language:
            for term, _ in select_short_terms(corpus.list_terms(direction)):
                if len(term) <= MAX_HEADWORD_PHRASE_LENGTH:
                    yield from term


def recount_vocabulary(vocabulary: Vocabulary, sentences: Iterable[Tokens]) -> Vocabulary:
    """Return the same tokens and ids with their counts in `sentences`."""
    counts = Counter(token_id for tokens in sentences for token_id in vocabulary.encode(tokens))
    counts.pop(UNK, None)
    return replace(vocabulary, counts=[counts[token_id] for token_id in range(len(vocabulary))])
