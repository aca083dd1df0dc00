"""A trained system, and its conversion to and from the stored format of `emt_model.storage`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import batched
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import safetensors.torch
import torch
from torch import Tensor

from emt_model.data.glossary import Glossary
from emt_model.data.parallel import ParallelText
from emt_model.errors import UserError
from emt_model.inference.decoding_options import DirectionDecoding, SearchParameters, SearchTrial
from emt_model.nn.device import select_device
from emt_model.storage.model_archive import open_model
from emt_model.storage.model_directory import (
    CONFIG_FILE_NAME,
    handle_schema_errors,
    read_config,
    read_given_translations,
    read_text_config,
    read_weights,
    write_model_directory,
)
from emt_model.storage.schema import (
    DecodingOptionsRecord,
    DirectionDecodingRecord,
    GivenTranslations,
    GlossaryTableRecord,
    ModelConfig,
    ModelMetadata,
    ParallelTextRecord,
    SearchTrialRecord,
    TextConfig,
    VisionConfig,
)
from emt_model.systems import SYSTEMS, WORD_SYSTEMS, get_system_class
from emt_model.systems.base import System
from emt_model.text.truecasing import Truecaser
from emt_model.text.vocabulary import Tokens

if TYPE_CHECKING:
    from emt_model.vision.backbone import Backbone

type AnyPath = str | PathLike[str]


@dataclass
class Model:
    """A trained system with the text and image processing that it was trained with."""

    name: str
    """The name under which the system's class is registered."""
    system: System[Any]
    truecasers: dict[str, Truecaser]
    vision: VisionConfig | None = None
    """None if the image features were precomputed."""
    metadata: ModelMetadata = field(default_factory=ModelMetadata)
    glossary: Glossary = field(default_factory=Glossary)
    """The terms that `Translator` applies to every translation."""
    sentence_pairs: list[ParallelText] = field(default_factory=list)
    """The sentences for which `Translator` returns the given translation."""
    word_contexts: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each language, the result of `build_word_contexts`."""

    def extract_image_features(self, image_paths: Sequence[AnyPath | None]) -> Tensor | None:
        """Return the features (images, feature_dim) of `image_paths`, or None if all are missing.

        None or "" is a missing image, and gets a row of NaN.
        """
        has_image = [bool(path) for path in image_paths]
        if not any(has_image):
            return None
        features = torch.full((len(image_paths), self.system.feature_dim), torch.nan).half()
        features[torch.tensor(has_image)] = self._run_backbone(list(filter(None, image_paths)))
        return features

    def describe_images(self, image_paths: Sequence[AnyPath], language: str) -> list[Tokens]:
        """Return a caption in `language` for each of `image_paths`."""
        if not self.system.can_describe_images:
            raise UserError(f"{self.name} cannot describe images; sentence-level agents can.")
        if not image_paths:
            return []
        return self.system.describe_images(self._run_backbone(image_paths), language)

    def _run_backbone(self, image_paths: Sequence[AnyPath]) -> Tensor:
        from emt_model.vision.feature_store import DECODE_OVERSAMPLING
        from emt_model.vision.image_io import decode_image

        backbone, feature_batches = self._backbone, []
        min_side = DECODE_OVERSAMPLING * backbone.crop_size
        for paths in batched(map(Path, image_paths), backbone.batch_size):
            images = (decode_image(path.read_bytes(), str(path), min_side) for path in paths)
            feature_batches.append(backbone([backbone.crop_image(image) for image in images]))
        return torch.cat(feature_batches)

    @cached_property
    def _backbone(self) -> "Backbone":
        from emt_model.vision.backbone import Backbone

        if self.vision is None:
            raise UserError(
                "This model was trained on precomputed features, so it cannot read image files."
            )
        return Backbone(self.vision.backbone, self.vision.image_size)


def save_model(model: Model, model_directory: Path) -> None:
    """Write `model` to `model_directory` atomically, in the current format."""
    system = model.system
    config = ModelConfig(
        system=model.name,
        languages=list(system.vocabularies),
        settings=system.settings.model_dump(),
        decoding={key: _serialize_decoding(value) for key, value in system.decoding.items()},
        feature_dim=system.feature_dim,
        vision=model.vision,
        metadata=model.metadata,
    )
    text_config = TextConfig.from_components(
        system.vocabularies, model.truecasers, model.word_contexts
    )
    given_translations = GivenTranslations(
        glossary=list(map(GlossaryTableRecord.from_table, model.glossary.tables)),
        sentence_pairs=[ParallelTextRecord(columns=columns) for columns in model.sentence_pairs],
    )
    weights = {key: tensor.cpu().contiguous() for key, tensor in system.state_dict().items()}
    write_model_directory(
        model_directory, config, text_config, safetensors.torch.save(weights), given_translations
    )


def load_model(path: Path) -> Model:
    """Load a model of any released format onto the best device, in evaluation mode.

    `path` is a model directory, or a .zip file of one.
    """
    with open_model(path) as model_directory:
        return _read_model(model_directory)


def _read_model(model_directory: Path) -> Model:
    config = read_config(model_directory)
    if config.system not in SYSTEMS | WORD_SYSTEMS:
        raise UserError(
            f"{model_directory} is a model of the system {config.system!r}, which this "
            "installation does not have. If a project defines it, run `python -m emt_model` "
            "instead of `emt` in that project's directory. Otherwise, upgrade emergent-translation."
        )
    system_class = get_system_class(config.system)
    with handle_schema_errors(model_directory / CONFIG_FILE_NAME):
        settings = system_class.settings_class.model_validate(config.settings)
    text_config = read_text_config(model_directory, config)
    weights = read_weights(model_directory, config, safetensors.torch.load_file)
    try:
        system = system_class(settings, text_config.build_vocabularies(), config.feature_dim)
        system.decoding = {
            key: _deserialize_decoding(config.decoding[key]) for key in system.decoding
        }
        for key, buffer in system.named_buffers():  # A buffer's shape depends on the training data.
            buffer.data = torch.empty_like(weights[key])
        system.load_state_dict(weights)
    except (KeyError, RuntimeError) as error:
        raise UserError(
            f"{model_directory / CONFIG_FILE_NAME} is damaged: it does not match the weights."
        ) from error
    system = system.to(select_device()).eval()
    given_translations = read_given_translations(model_directory, config)
    return Model(
        config.system,
        system,
        text_config.build_truecasers(),
        config.vision,
        config.metadata,
        Glossary(tuple(record.build_table() for record in given_translations.glossary)),
        [record.columns for record in given_translations.sentence_pairs],
        text_config.word_contexts,
    )


def _serialize_options(options: SearchParameters) -> DecodingOptionsRecord:
    return DecodingOptionsRecord(
        beam_size=options.beam_size,
        length_reward=options.length_reward,
        length_penalty=options.length_penalty,
        coverage_penalty=options.coverage_penalty,
    )


def _deserialize_options(record: DecodingOptionsRecord) -> SearchParameters:
    return SearchParameters(
        record.beam_size, record.length_reward, record.length_penalty, record.coverage_penalty
    )


def _serialize_decoding(decoding: DirectionDecoding) -> DirectionDecodingRecord:
    trials = [
        SearchTrialRecord(
            options=_serialize_options(trial.options),
            bleu=trial.bleu,
            length_ratio=trial.length_ratio,
        )
        for trial in decoding.trials
    ]
    options = _serialize_options(decoding.options)
    return DirectionDecodingRecord(
        options=options, length_ratio=decoding.length_ratio, trials=trials
    )


def _deserialize_decoding(record: DirectionDecodingRecord) -> DirectionDecoding:
    trials = [
        SearchTrial(_deserialize_options(trial.options), trial.bleu, trial.length_ratio)
        for trial in record.trials
    ]
    return DirectionDecoding(
        _deserialize_options(record.options), record.length_ratio, tuple(trials)
    )
