"""The base classes of the systems' settings. Each field is a key of params.yaml."""

from itertools import product
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PositiveFloat

from emt_model.inference.decoding_options import SearchParameters
from emt_model.storage.limits import MAX_BEAM_SIZE, MAX_LENGTH_PENALTY, MAX_SCORE_WEIGHT
from emt_model.text.languages import normalize_language_code

LanguageCodes = list[Annotated[str, AfterValidator(normalize_language_code)]]

# Each limit is several times the largest published value. A larger value is a typing error, and
# is refused before it can exhaust the memory or run indefinitely.
Seed = Annotated[int, Field(ge=0, le=2**63 - 1)]
EpochCount = Annotated[int, Field(ge=1, le=100_000)]
OptionalEpochCount = Annotated[int, Field(ge=0, le=100_000)]
StepCount = Annotated[int, Field(ge=1, le=10_000_000)]
IterationCount = Annotated[int, Field(ge=1, le=1000)]
BatchSize = Annotated[int, Field(ge=1, le=65_536)]
Dimension = Annotated[int, Field(ge=1, le=4096)]
TransformerWidth = Annotated[int, Field(ge=8, le=2048, multiple_of=8)]
LayerCount = Annotated[int, Field(ge=1, le=32)]
MergeCount = Annotated[int, Field(ge=0, le=1_000_000)]
TokenCount = Annotated[int, Field(ge=1, le=1_000_000)]
CandidateCount = Annotated[int, Field(ge=2, le=4096)]
CheckpointCount = Annotated[int, Field(ge=1, le=100)]
ScoreWeight = Annotated[float, Field(ge=0, le=MAX_SCORE_WEIGHT)]
LengthPenalty = Annotated[float, Field(ge=0, le=MAX_LENGTH_PENALTY)]
BeamSizes = Annotated[
    list[Annotated[int, Field(ge=1, le=MAX_BEAM_SIZE)]], Field(min_length=1, max_length=100)
]
LengthRewards = Annotated[list[ScoreWeight], Field(min_length=1, max_length=100)]

type Section = Literal["model", "train", "search"]

_KEYS_BY_SECTION: dict[Section, str] = {
    "model": """
        alignment candidates community decode_from embedding estimator freeze hidden layers
        lexicon_rounds listener_loss merges messages min_count pretrained share_encoder similarity
        sources temperature ways whole_words width
    """,
    "train": """
        averaged batch_size bidirectional_fraction choose_by consistency_weight dictionary_epochs
        dropout epoch_steps epochs lr optimizer patience pictured_only quotes retelling_epochs
        word_dropout
    """,
    "search": "beams coverage normalize rewards",
}
SETTING_SECTIONS = {
    key: section for section, keys in _KEYS_BY_SECTION.items() for key in keys.split()
}
"""The params.yaml section of each built-in setting but `seed`. Training reads no search key."""


class SystemSettings(BaseModel):
    """The settings that every system has."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    seed: Seed = 0

    def dump_training_values(self) -> dict[str, Any]:
        """Return the values that training depends on: all but the search keys."""
        return {
            key: value
            for key, value in self.model_dump().items()
            if SETTING_SECTIONS.get(key) != "search"
        }


class OptimizationSettings(SystemSettings):
    """The settings of a system that is trained by gradient descent."""

    epochs: EpochCount = 30
    """The maximum number of epochs of a training phase."""
    epoch_steps: StepCount = 1000
    """The maximum number of optimizer steps per epoch."""
    patience: EpochCount = 4
    """Early stopping: the number of epochs without improvement after which a phase ends."""
    batch_size: BatchSize = 64
    lr: PositiveFloat = 1e-3


class Seq2SeqSettings(OptimizationSettings):
    """The settings of a system that also decodes by beam search."""

    choose_by: Literal["bleu", "round_trip"] = "bleu"
    """The validation metric that selects the best epoch and the decoding options."""
    beams: BeamSizes = [1, 2, 5]
    """The candidates for `SearchParameters.beam_size`."""
    rewards: LengthRewards = [0.0]
    """The candidates for `SearchParameters.length_reward`."""
    normalize: LengthPenalty = 1.0
    """The value of `SearchParameters.length_penalty`."""

    def list_search_candidates(self) -> list[SearchParameters]:
        """Return the search parameters from which tuning selects."""
        return [
            SearchParameters(beam_size, length_reward, length_penalty=self.normalize)
            for beam_size, length_reward in product(self.beams, self.rewards)
        ]
