"""The training phases of `roundtrip`, which pair synthetic sources with real target captions."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from statistics import fmean
from typing import Literal, NamedTuple, Protocol

import numpy as np
from torch import Tensor, nn

from emt_model.data.corpus import Corpus, Direction
from emt_model.systems.unsupervised.pair_sampling import (
    PairSampler,
    PairSamplingSystem,
    generate_back_translations,
)
from emt_model.systems.unsupervised.placeholders import TokenIds
from emt_model.systems.unsupervised.schedules import LR_SCHEDULE
from emt_model.systems.unsupervised.settings import RoundtripSettings
from emt_model.systems.validation import VALIDATION_SAMPLE_SIZE
from emt_model.training.averaging import ExponentialAverager
from emt_model.training.batching import TokenSequences, build_bucketed_batches, interleave_batches
from emt_model.training.muon import MuonAdamW, list_hidden_matrices
from emt_model.training.phase import Metrics, TrainingPhase

MAX_PARAPHRASE_SOURCES = 40_000
"""Per direction. It bounds the time to back-translate the captions for the paraphrase phase."""
UNSELECTABLE_EPOCH_FRACTION = Fraction(2, 3)
"""No earlier epoch can be selected, because early on mere copying gives a high round-trip BLEU."""
AVERAGING_EPOCHS = 0.3
"""The time constant of the weight average. It is short, so that back-translations stay current."""
ADAM_BETAS = 0.9, 0.98
"""The standard values for Transformers (Vaswani et al. 2017)."""
WEIGHT_DECAY = 0.05
"""The main regularizer, because dropout is disabled by default."""


class BackTranslationBatch(NamedTuple):
    direction: Direction
    source_ids: Tensor
    """(batch, source length): the synthetic or mined source sentences."""
    target_ids: Tensor
    """(batch, target length): the real captions."""


class BackTranslationSystem(PairSamplingSystem, Protocol):
    """The members of a system that `BackTranslationSampler` uses."""

    @property
    def network(self) -> nn.Module: ...
    def parameters(self) -> Iterator[nn.Parameter]: ...
    def compute_loss(self, batch: BackTranslationBatch) -> dict[str, Tensor]: ...
    def select_monitor(self, corpus: Corpus) -> str: ...
    def compute_validation_metrics(self, corpus: Corpus) -> Metrics: ...


type BatchSampler = Callable[[Direction, int, np.random.Generator], list[BackTranslationBatch]]
"""Returns the batches of one direction for one epoch."""


class BackTranslationSampler:
    """Builds the training phases of `system`, and samples their batches from `corpus`."""

    def __init__(self, system: BackTranslationSystem, corpus: Corpus) -> None:
        self.system, self.settings, self.corpus = system, system.settings, corpus
        self.caption_ids = {
            language: system.masker.encode_captions(captions.tokens, language)
            for language, captions in corpus.train.items()
        }
        examples_per_epoch = self.settings.epoch_steps * self.settings.batch_size
        self.examples_per_direction = examples_per_epoch // len(system.directions) or 1

    def build_back_translation_phase(self) -> TrainingPhase[BackTranslationBatch]:
        """Return the main phase, which trains on noisy back-translations and mined pairs."""
        sampler = PairSampler(self.system, self.corpus, self.caption_ids)

        def sample_batches(
            direction: Direction, epoch: int, rng: np.random.Generator
        ) -> list[BackTranslationBatch]:
            sources, targets = sampler.sample_pairs(
                direction, epoch, self.examples_per_direction, rng
            )
            return self._build_batches(direction, sources, targets, rng)

        compute_metrics = partial(self.system.compute_validation_metrics, self.corpus)
        monitor = self.system.select_monitor(self.corpus)
        return self._build_phase(
            "round trips", sample_batches, compute_metrics, self.settings, monitor, "max"
        )

    def build_paraphrase_phase(self) -> TrainingPhase[BackTranslationBatch]:
        """Return a phase whose target for a back-translation is any caption of the same image.

        This matches test sets whose references are independent captions. It also makes
        translations omit details.
        """
        examples, validation_batches = {}, []
        for direction in self.system.directions:
            rng, language = np.random.default_rng(self.settings.seed), direction.target
            captions = self.caption_ids[language]
            image_groups = self.corpus.train[language].find_same_image_indices()
            indices = rng.permutation(len(captions))[:MAX_PARAPHRASE_SOURCES]
            sources = generate_back_translations(
                self.system, [captions[i] for i in indices], direction
            )
            paraphrases = [[captions[i] for i in image_groups[index]] for index in indices]
            examples[direction] = sources, paraphrases
            validation_batches += self._build_paraphrase_validation_batches(direction, rng)

        def sample_batches(
            direction: Direction, epoch: int, rng: np.random.Generator
        ) -> list[BackTranslationBatch]:
            sources, paraphrases = examples[direction]
            indices = rng.permutation(len(sources))[: self.examples_per_direction]
            targets = [paraphrases[i][rng.integers(len(paraphrases[i]))] for i in indices]
            return self._build_batches(direction, [sources[i] for i in indices], targets, rng)

        def compute_metrics() -> Metrics:
            losses = (self.system.compute_loss(batch)["loss"] for batch in validation_batches)
            return {"validation loss": fmean(losses)}

        settings = self.settings.model_copy(update={"epochs": self.settings.retelling_epochs})
        return self._build_phase(
            "retelling", sample_batches, compute_metrics, settings, "validation loss", "min"
        )

    def _build_paraphrase_validation_batches(
        self, direction: Direction, rng: np.random.Generator
    ) -> list[BackTranslationBatch]:
        captions = self.corpus.val[direction.target]
        captions = captions.select_rows(range(min(len(captions), VALIDATION_SAMPLE_SIZE)))
        caption_ids = self.system.masker.encode_captions(captions.tokens, direction.target)
        targets = [caption_ids[rng.choice(group)] for group in captions.find_same_image_indices()]
        sources = generate_back_translations(self.system, caption_ids, direction)
        return self._build_batches(direction, sources, targets, rng)

    def _build_phase(
        self,
        name: str,
        sample_batches: BatchSampler,
        compute_metrics: Callable[[], Metrics],
        settings: RoundtripSettings,
        monitor: str,
        mode: Literal["min", "max"],
    ) -> TrainingPhase[BackTranslationBatch]:
        def build_batches(epoch: int, rng: np.random.Generator) -> list[BackTranslationBatch]:
            return interleave_batches(
                [sample_batches(direction, epoch, rng) for direction in self.system.directions]
            )

        return TrainingPhase(
            name,
            list(self.system.parameters()),
            build_batches,
            self.system.compute_loss,
            compute_metrics,
            settings,
            monitor=monitor,
            mode=mode,
            lr_schedule=partial(LR_SCHEDULE.compute_lr_factor, epoch_count=settings.epochs),
            start_from_epoch=int(UNSELECTABLE_EPOCH_FRACTION * settings.epochs),
            build_averager=partial(ExponentialAverager, epoch_count=AVERAGING_EPOCHS),
            build_optimizer=partial(
                MuonAdamW,
                matrices=list_hidden_matrices(self.system.network),
                betas=ADAM_BETAS,
                weight_decay=WEIGHT_DECAY,
            ),
        )

    def _build_batches(
        self,
        direction: Direction,
        source_ids: list[TokenIds],
        target_ids: list[TokenIds],
        rng: np.random.Generator,
    ) -> list[BackTranslationBatch]:
        sources = TokenSequences(source_ids, self.system.device)
        targets = TokenSequences(target_ids, self.system.device)
        batch_size = self.settings.batch_size
        return [
            BackTranslationBatch(
                direction,
                sources.pad_batch(indices, append_eos=True),
                targets.pad_batch(indices, append_eos=True),
            )
            for indices in build_bucketed_batches(batch_size, rng, targets.lengths, sources.lengths)
        ]
