"""The base class of autoregressive systems: batched beam search and validation by BLEU."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from statistics import fmean
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from emt_model.data.corpus import Corpus, Direction, IndexArray
from emt_model.decoding.beam_search import StepFunction, run_beam_search
from emt_model.decoding.search_tree import Hypothesis
from emt_model.decoding.threads import map_batches
from emt_model.decoding.word_alignment import build_translation, segment_with_indices
from emt_model.inference.decoding_options import (
    DEFAULT_OPTIONS,
    DecodingOptions,
    DirectionDecoding,
    SearchParameters,
)
from emt_model.inference.translation import Translation
from emt_model.nn.decoder_state import DecoderState
from emt_model.nn.device import use_decoding_precision, use_inference_mode
from emt_model.storage.limits import MAX_LENGTH_RATIO
from emt_model.systems.base import STATISTICS_SAMPLE_SIZE, System
from emt_model.systems.inputs import AcceptedInputs
from emt_model.systems.validation import (
    BLEU_METRIC,
    ROUND_TRIP_METRIC,
    compute_bleu_metrics,
    select_validation_pairs,
)
from emt_model.text.vocabulary import UNK, Tokens
from emt_model.training.batching import TokenSequences
from emt_model.training.phase import Metrics, TrainingPhase
from emt_model.training.settings import Seq2SeqSettings

MAX_HYPOTHESES_PER_BATCH = 640
"""Bounds the memory of a search at any beam size: 128 sentences at a beam size of 5."""
MAX_LENGTH_FACTOR = 1.5
"""An output may be this multiple of its expected length, which cuts off repetition loops."""
MAX_LENGTH_MARGIN = 12
"""Tokens added to that limit, because the length ratio of short sentences varies widely."""


class NeuralSystem[SettingsT: Seq2SeqSettings](System[SettingsT]):
    """A subclass implements `build_training_phases`, `encode` and `step`."""

    stops_search_early: ClassVar[bool] = False
    """The `stop_early` of `run_beam_search`. With a length penalty it saves a quarter of the work,
    and it rarely changes the output of a system whose distributions are peaked."""

    @classmethod
    def declare_inputs(cls, settings: SettingsT) -> AcceptedInputs:
        return AcceptedInputs(
            validation_pairs="optional" if settings.choose_by == "bleu" else "ignored"
        )

    @abstractmethod
    def build_training_phases(self, corpus: Corpus) -> Iterator[TrainingPhase[Any]]:
        """Yield the training phases. Each one is run before the next one is built."""

    @abstractmethod
    def encode(
        self, source_ids: Tensor, direction: Direction, image_features: Tensor | None
    ) -> DecoderState:
        """Return the initial state for `source_ids` (batch, length). Each sentence ends in EOS."""

    def step(
        self, token_ids: Tensor, state: Any, target_language: str
    ) -> tuple[Tensor, DecoderState]:
        """Return the logits (hypotheses, vocabulary) and state after `token_ids` (hypotheses,)."""
        raise NotImplementedError

    def prepare(self, corpus: Corpus) -> None:
        """Estimate each direction's ratio of target length to source length."""
        mean_lengths = {}
        for language, captions in corpus.train.items():
            sentences = captions.sample_rows(STATISTICS_SAMPLE_SIZE).tokens
            mean_lengths[language] = self.build_token_sequences(sentences, language).lengths.mean()
        for direction in self.directions:
            length_ratio = float(mean_lengths[direction.target] / mean_lengths[direction.source])
            self.decoding[str(direction)] = DirectionDecoding(
                self.training_search, min(length_ratio, MAX_LENGTH_RATIO)
            )

    def build_token_sequences(self, sentences: Sequence[Tokens], language: str) -> TokenSequences:
        """Return the token ids of `sentences` in the vocabulary of `language`."""
        vocabulary = self.vocabularies[language]
        return TokenSequences([vocabulary.encode(tokens) for tokens in sentences], self.device)

    def translate(
        self,
        sentences: Sequence[Tokens],
        direction: Direction,
        image_features: Tensor | None = None,
        options: DecodingOptions = DEFAULT_OPTIONS,
    ) -> list[list[Translation]]:
        sources = self.build_token_sequences(sentences, direction.source)
        source_vocabulary, target_vocabulary = (self.vocabularies[code] for code in direction)

        def convert_hypothesis(hypothesis: Hypothesis, words: Tokens) -> Translation:
            subwords = [target_vocabulary.tokens[token_id] for token_id in hypothesis.token_ids]
            segments = (
                segment_with_indices(words, source_vocabulary) if hypothesis.alignment else []
            )
            return build_translation(subwords, hypothesis, [index for index, _ in segments])

        n_best_lists = self.search_hypotheses(sources, direction, image_features, options)
        return [
            [convert_hypothesis(hypothesis, words) for hypothesis in hypotheses]
            for words, hypotheses in zip(sentences, n_best_lists, strict=True)
        ]

    def search_hypotheses(
        self,
        sources: TokenSequences,
        direction: Direction,
        image_features: Tensor | None = None,
        options: DecodingOptions = DEFAULT_OPTIONS,
    ) -> list[list[Hypothesis]]:
        """Return up to `options.n_best` hypotheses for each of `sources`."""

        def build_initial_state(indices: IndexArray) -> DecoderState:
            features = None if image_features is None else image_features[indices].to(self.device)
            return self.encode(sources.pad_batch(indices, append_eos=True), direction, features)

        decoding = self.decoding[str(direction)]
        expected_lengths = sources.lengths * decoding.length_ratio
        step = self.build_step_function(direction)
        parameters = options.resolve_parameters(decoding.options)
        return self.generate_hypotheses(
            build_initial_state, step, expected_lengths, parameters, options.n_best
        )

    def generate_hypotheses(
        self,
        build_initial_state: Callable[[IndexArray], DecoderState],
        step: StepFunction,
        expected_lengths: NDArray[Any],
        options: SearchParameters,
        n_best: int = 1,
    ) -> list[list[Hypothesis]]:
        """Run beam search for each entry of `expected_lengths`, in batches of similar length.

        `build_initial_state` is called with the indices of each batch. An input for which no
        hypothesis finishes gets one empty hypothesis with a score of minus infinity.
        """
        sorted_indices = np.argsort(expected_lengths, kind="stable")
        beam_size = max(options.beam_size, n_best)
        batch_size = max(1, MAX_HYPOTHESES_PER_BATCH // beam_size)
        # The longest sentences come first, so that the threads finish together.
        starts = range(0, len(sorted_indices), batch_size)[::-1]
        batches = [sorted_indices[start : start + batch_size] for start in starts]

        def search_batch(indices: IndexArray) -> list[list[Hypothesis]]:
            with use_decoding_precision(self.device), use_inference_mode(self.device):
                lengths = torch.tensor(
                    expected_lengths[indices], dtype=torch.float32, device=self.device
                )
                max_lengths = (MAX_LENGTH_FACTOR * lengths).long() + MAX_LENGTH_MARGIN
                state = build_initial_state(indices)
                return run_beam_search(
                    step, state, lengths, max_lengths, options, n_best, self.stops_search_early
                )

        parameter_count = sum(parameter.numel() for parameter in self.parameters())
        multiply_add_count = len(sorted_indices) * beam_size * parameter_count
        results = map_batches(search_batch, batches, self.device, multiply_add_count)
        hypotheses_by_index = dict(zip(chain(*batches), chain(*results), strict=True))
        return [
            hypotheses_by_index[index] or [Hypothesis([], -np.inf, [])]
            for index in range(len(sorted_indices))
        ]

    def build_step_function(self, direction: Direction) -> StepFunction:
        """Return `step` for the target language of `direction`, with log-probability outputs."""

        def run_step(token_ids: Tensor, state: DecoderState) -> tuple[Tensor, DecoderState]:
            logits, state = self.step(token_ids, state, direction.target)
            return compute_log_probabilities(logits), state

        return run_step

    def select_monitor(self, corpus: Corpus, directions: Sequence[Direction] = ()) -> str:
        """Return the metric to maximize: BLEU if `corpus` has validation pairs, else round-trip."""
        has_pairs = any(
            select_validation_pairs(corpus, direction)[1]
            for direction in directions or self.validation_directions
        )
        return BLEU_METRIC if has_pairs else ROUND_TRIP_METRIC

    def compute_validation_metrics(
        self, corpus: Corpus, directions: Sequence[Direction] = ()
    ) -> Metrics:
        """Return the metric of `select_monitor`, averaged over `directions`."""
        directions = directions or self.validation_directions
        if bleu_metrics := compute_bleu_metrics(self, corpus, directions):
            return bleu_metrics
        round_trip_bleu = fmean(
            self.score_round_trip(corpus.val[direction.source], direction).value
            for direction in directions
        )
        return {ROUND_TRIP_METRIC: round_trip_bleu}


def compute_log_probabilities(logits: Tensor) -> Tensor:
    """Return the log-softmax of `logits`, with `<unk>` masked so that it is never generated."""
    log_probs = logits.log_softmax(1)
    log_probs[:, UNK] = -torch.inf
    return log_probs
