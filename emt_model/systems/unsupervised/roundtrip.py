"""Unsupervised translation by lexicon induction and iterative back-translation.

One Transformer translates in all directions, and `back_translation` produces its training data. Its
vocabulary has only the frequent words. Any other word is replaced by a placeholder, which is filled
after decoding with the word's dictionary translation, or else with the word itself.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import torch
import torch.nn.functional as F
from torch import Tensor

from emt_model.data.corpus import Corpus, Direction
from emt_model.decoding.beam_search import StepFunction
from emt_model.decoding.search_tree import Hypothesis
from emt_model.inference.decoding_options import DEFAULT_OPTIONS, DecodingOptions, SearchParameters
from emt_model.inference.translation import Translation
from emt_model.nn.distributed import compute_global_mean
from emt_model.nn.layers import KeyedModuleDict, shift_right
from emt_model.nn.losses import loss_per_token
from emt_model.nn.transformer import TiedEmbedding, Transformer
from emt_model.systems.inputs import ALL_EVIDENCE, AcceptedInputs
from emt_model.systems.neural import NeuralSystem
from emt_model.systems.unsupervised.agreement import MIN_INSERTION_PROBABILITY, edit_hypothesis
from emt_model.systems.unsupervised.constraints import (
    ConstrainedState,
    apply_decoding_constraints,
    extend_state,
)
from emt_model.systems.unsupervised.dictionary import MIN_CONFIDENCE, Dictionary, learn_vocabularies
from emt_model.systems.unsupervised.lexical_bias import LexicalBiasState, LexicalBiasTransformer
from emt_model.systems.unsupervised.placeholders import (
    PLACEHOLDER_ID,
    MaskedSentence,
    fill_placeholders,
)
from emt_model.systems.unsupervised.settings import RoundtripSettings
from emt_model.systems.unsupervised.token_dictionary import TokenDictionary
from emt_model.systems.unsupervised.word_masking import WordMasker
from emt_model.text.vocabulary import EOS, FIRST_WORD_ID, PAD, Tokens, Vocabulary
from emt_model.training.batching import TokenSequences
from emt_model.training.phase import TrainingPhase

if TYPE_CHECKING:  # Training imports scipy, which would slow the loading of a model.
    from emt_model.systems.unsupervised.back_translation import BackTranslationBatch

HEAD_COUNT = 4
"""Gives 32 dimensions per attention head at the default model dimension."""
FEED_FORWARD_RATIO = Fraction(8, 3)
"""The feed-forward dimension over the model dimension. It is below the usual 4 to save time."""
OWN_EMBEDDING_WEIGHT = 0.2
"""The weight of a word's previous embedding, which keeps words with equal translations distinct."""
POINTER_LOSS_WEIGHT = 0.3
"""Enough to train the pointer attention in the first epoch, although the dictionary is noisy."""
TRAINING_SEARCH = SearchParameters(length_penalty=0.7, coverage_penalty=0.5)
"""Discourages back-translations that omit words, whatever the `search` settings are."""


class Roundtrip(NeuralSystem[RoundtripSettings]):
    settings_class = RoundtripSettings
    training_search = TRAINING_SEARCH
    stops_search_early = True

    def __init__(
        self, settings: RoundtripSettings, vocabularies: dict[str, Vocabulary], feature_dim: int
    ) -> None:
        super().__init__(settings, vocabularies, feature_dim)
        self.dictionary = Dictionary(vocabularies)
        self.masker = WordMasker(self.dictionary, settings.min_count)
        self.embeddings = KeyedModuleDict(
            {
                language: TiedEmbedding(vocabulary_size, settings.width)
                for language, vocabulary_size in self.masker.vocabulary_sizes.items()
            }
        )
        transformer = Transformer(
            list(vocabularies),
            model_dim=settings.width,
            feed_forward_dim=int(FEED_FORWARD_RATIO * settings.width),
            head_count=HEAD_COUNT,
            layer_count=settings.layers,
            dropout=settings.dropout,
        )
        self.network = LexicalBiasTransformer(transformer, settings.width)
        self._token_dictionaries: dict[tuple[Direction, torch.device], TokenDictionary] = {}

    @classmethod
    def declare_inputs(cls, settings: RoundtripSettings) -> AcceptedInputs:
        validation_pairs = super().declare_inputs(settings).validation_pairs
        return replace(ALL_EVIDENCE, validation_pairs=validation_pairs)

    @classmethod
    def learn_vocabularies(
        cls, settings: RoundtripSettings, corpus: Corpus
    ) -> dict[str, Vocabulary]:
        return learn_vocabularies(corpus)

    def prepare(self, corpus: Corpus) -> None:
        super().prepare(corpus)
        self.dictionary.learn(corpus, self.settings.lexicon_rounds)
        self._initialize_embeddings()

    @torch.no_grad()
    def _initialize_embeddings(self) -> None:
        """Give translations similar embeddings, and set output biases to log unigram counts."""
        pivot, *other_languages = self.vocabularies
        for language in other_languages:
            for direction in (Direction(language, pivot), Direction(pivot, language)):
                dictionary = self.get_token_dictionary(direction)
                source_weight, target_weight = (self.embeddings[code].weight for code in direction)
                candidate_weights = target_weight[dictionary.candidate_ids]
                translation_mean = (candidate_weights * dictionary.probabilities[..., None]).sum(1)
                mixture = translation_mean + OWN_EMBEDDING_WEIGHT * source_weight
                source_weight[FIRST_WORD_ID:] = F.normalize(mixture)[FIRST_WORD_ID:]
                source_weight[:FIRST_WORD_ID] = target_weight[:FIRST_WORD_ID]
        for language, vocabulary_size in self.masker.vocabulary_sizes.items():
            counts = torch.tensor(self.vocabularies[language].counts[:vocabulary_size]).float()
            counts[[EOS, PLACEHOLDER_ID]] = counts.max()
            log_counts = (counts + 1).log()
            self.embeddings[language].bias.copy_(log_counts - log_counts.mean())

    def get_token_dictionary(self, direction: Direction) -> TokenDictionary:
        """Return the dictionary of `direction` over the Transformer's vocabularies."""
        key = direction, self.device
        if key not in self._token_dictionaries:
            self._token_dictionaries[key] = TokenDictionary.from_dictionary(
                self.dictionary, direction, self.masker.vocabulary_sizes
            )
        return self._token_dictionaries[key]

    def build_training_phases(self, corpus: Corpus) -> Iterator[TrainingPhase[Any]]:
        from emt_model.systems.unsupervised.back_translation import BackTranslationSampler

        sampler = BackTranslationSampler(self, corpus)
        yield sampler.build_back_translation_phase()
        if self.settings.retelling_epochs:
            yield sampler.build_paraphrase_phase()

    def compute_loss(self, batch: "BackTranslationBatch") -> dict[str, Tensor]:
        """Return the cross-entropy and the pointer loss per target token of `batch`."""
        state = self._encode_source(batch.source_ids, batch.direction)
        language = batch.direction.target
        logits, state = self.network.decode(
            shift_right(batch.target_ids), state, self.embeddings[language], language
        )
        token_count = compute_global_mean((batch.target_ids != PAD).sum())
        pointer_loss = state.compute_pointer_loss(batch.target_ids) / token_count
        loss = loss_per_token(logits, batch.target_ids) + POINTER_LOSS_WEIGHT * pointer_loss
        return {"loss": loss}

    def translate(
        self,
        sentences: Sequence[Tokens],
        direction: Direction,
        image_features: Tensor | None = None,
        options: DecodingOptions = DEFAULT_OPTIONS,
    ) -> list[list[Translation]]:
        may_omit_content = not self.decoding[str(direction)].options.coverage_penalty
        keeps_all_words = options.keep_all_words and not may_omit_content
        min_probability = MIN_CONFIDENCE if keeps_all_words else MIN_INSERTION_PROBABILITY
        masked_sentences = [
            self.masker.mask_source(tokens, direction, keeps_all_words) for tokens in sentences
        ]
        sources = TokenSequences([source.token_ids for source in masked_sentences], self.device)
        n_best_lists = self.search_hypotheses(sources, direction, None, options)
        forward, backward = map(self.get_token_dictionary, (direction, direction.reversed))

        def translate_word(word: str) -> tuple[str, float]:
            return self.dictionary.get_translations(word, direction)[0]

        def convert_hypothesis(hypothesis: Hypothesis, source: MaskedSentence) -> Translation:
            if not may_omit_content:
                hypothesis = edit_hypothesis(
                    hypothesis, source.token_ids, forward, backward, min_probability
                )
            target_vocabulary = self.vocabularies[direction.target]
            return fill_placeholders(hypothesis, source, target_vocabulary, translate_word)

        return [
            [convert_hypothesis(hypothesis, source) for hypothesis in hypotheses]
            for hypotheses, source in zip(n_best_lists, masked_sentences, strict=True)
        ]

    def _encode_source(self, source_ids: Tensor, direction: Direction) -> LexicalBiasState:
        dictionary = self.get_token_dictionary(direction)
        return self.network.encode(
            source_ids,
            self.embeddings[direction.source],
            direction.source,
            dictionary.candidate_ids[source_ids],
            dictionary.probabilities[source_ids],
        )

    def encode(
        self, source_ids: Tensor, direction: Direction, image_features: Tensor | None
    ) -> ConstrainedState:
        return extend_state(self._encode_source(source_ids, direction), source_ids)

    def step(
        self, token_ids: Tensor, state: ConstrainedState, target_language: str
    ) -> tuple[Tensor, ConstrainedState]:
        embeddings = self.embeddings[target_language]
        logits, network_state = self.network.decode(
            token_ids[:, None], state.network_state, embeddings, target_language
        )
        return logits[:, 0], replace(state, network_state=network_state)

    def build_step_function(self, direction: Direction) -> StepFunction:
        coverage_penalty = self.decoding[str(direction)].options.coverage_penalty

        def run_step(token_ids: Tensor, state: ConstrainedState) -> tuple[Tensor, ConstrainedState]:
            logits, state = self.step(token_ids, state, direction.target)
            return apply_decoding_constraints(token_ids, logits, state, coverage_penalty)

        return run_step
