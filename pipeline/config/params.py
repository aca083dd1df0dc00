"""Validate params.yaml, and fill its null values from the corpus's recipe."""

from collections import Counter
from collections.abc import Container
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from emt_model.errors import UserError
from emt_model.evaluation.metrics import MetricName
from emt_model.systems import SYSTEMS, WORD_LEVEL_VARIANTS, WORD_SYSTEMS, get_system_class
from emt_model.training.settings import SETTING_SECTIONS, LanguageCodes, Seed, SystemSettings
from pipeline.config.schema import Section, read_yaml, reject_unknown_names, validate_values

RECIPES_FILE = Path(__file__).parents[1] / "recipes.yaml"
SETTINGS_SECTION_NAMES = "model", "train", "search"
MULTI30K_CORPORA = "multi30k", "multi30k-task2", "multi30k-words", "multi30k-stair"
CORPORA_BY_DATA_KEY = {
    **dict.fromkeys(("captions", "images", "features"), ("own",)),
    "pictures": (*MULTI30K_CORPORA, "bergsma500"),
    "task2_captions": ("multi30k", "multi30k-stair"),
    "retokenize": ("coco-stair", "multi30k-stair"),
}
"""The built-in corpora that read each corpus-specific key of `data`."""
BUILT_IN_CORPORA = {"scenes", "flickr8k-cn"}.union(*CORPORA_BY_DATA_KEY.values())
"""A corpus that a user adds may read any key."""
MAX_LANGUAGE_COUNT = 64
"""The number of translation directions grows with its square."""
MAX_FILE_COUNT, MAX_PATH_LENGTH, MAX_WORKER_COUNT = 10_000, 4096, 1024
"""Far above any real corpus, path or cluster."""

type ParamValues = dict[str, Any]
type MultipleLanguageCodes = Annotated[
    LanguageCodes, Field(min_length=2, max_length=MAX_LANGUAGE_COUNT)
]
type UserPath = Annotated[str, Field(min_length=1, max_length=MAX_PATH_LENGTH)]
type UserPaths = Annotated[
    list[UserPath], Field(max_length=MAX_FILE_COUNT), BeforeValidator(_convert_to_list)
]
"""One path or a list of them."""


def _convert_to_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


class DataSection(Section):
    mirror: UserPath | None = None
    captions: UserPaths = []
    images: UserPath | None = None
    features: UserPath | None = None
    pictures: Literal["flickr8k", "flickr30k", "wmt", "authors"] | None = None
    task2_captions: bool = False
    retokenize: bool = False
    shuffle_pictures: bool = False
    tests: UserPaths = []
    disjoint: bool | None = None
    parallel: UserPaths = []
    glossary: UserPaths = []
    monolingual: UserPaths = []


class FeaturesSection(Section):
    backbone: str = Field(default="resnet50.tv_in1k", max_length=MAX_PATH_LENGTH)
    size: int | None = Field(default=None, ge=32, le=1024)


class WorkersSection(Section):
    processes: int = Field(default=1, ge=1, le=256)
    machines: int = Field(default=1, ge=1, le=MAX_WORKER_COUNT)
    address: str | None = Field(default=None, max_length=MAX_PATH_LENGTH)

    @model_validator(mode="after")
    def require_rendezvous_address(self) -> Self:
        if self.machines > 1 and not self.address:
            raise ValueError(
                f"workers.machines={self.machines} requires workers.address, "
                "the host:port of the first machine."
            )
        return self


class Recipe(Section):
    """The defaults for one corpus, from recipes.yaml."""

    languages: MultipleLanguageCodes | None = None
    size: int | None = None
    words: bool = False
    disjoint: bool = True
    metrics: list[MetricName] = ["bleu", "chrf"]
    settings: dict[str, ParamValues] = {}
    note: str = ""

    def resolve_system_name(self, name: str) -> str | None:
        """Return the system that `name` selects on this corpus, or None if none applies."""
        return WORD_LEVEL_VARIANTS.get(name) if self.words else name


class Params(Section):
    """The content of params.yaml, which documents each key."""

    corpus: str
    languages: MultipleLanguageCodes | None = None
    systems: list[str] = Field(min_length=1)
    seed: Seed = 0
    metrics: Annotated[list[MetricName], Field(min_length=1)] | None = None
    data: DataSection = Field(default_factory=DataSection)
    features: FeaturesSection = Field(default_factory=FeaturesSection)
    workers: WorkersSection = Field(default_factory=WorkersSection)
    model: ParamValues = {}
    train: ParamValues = {}
    search: ParamValues = {}
    overrides: dict[str, ParamValues] = {}

    def resolve_settings(self, system_name: str, recipe: Recipe) -> SystemSettings:
        """Return the validated settings of `system_name`.

        In increasing precedence, the sources are: the system's defaults, `recipe`, the shared
        sections `model`, `train` and `search`, and `overrides`.
        """
        system_class = get_system_class(recipe.resolve_system_name(system_name) or system_name)
        fields = system_class.settings_class.model_fields
        overrides = self.overrides.get(system_name, {})
        reject_unknown_names(f"key for overrides.{system_name}", overrides, fields)
        merged_values = self.model | self.train | self.search | {"seed": self.seed} | overrides
        user_values = {
            key: value
            for key, value in merged_values.items()
            if value is not None and key in fields
        }
        recipe_values = recipe.settings.get(system_name, {})
        key_names = {key: f"{section}.{key}" for key, section in SETTING_SECTIONS.items()}
        key_names |= {key: f"overrides.{system_name}.{key}" for key in overrides}
        return validate_values(system_class.settings_class, recipe_values | user_values, key_names)


def load_params(path: Path = Path("params.yaml")) -> tuple[Params, Recipe]:
    """Return the validated parameters in `path` and the recipe of their corpus."""
    _reject_misplaced_keys(document := read_yaml(path))
    params, recipes = validate_values(Params, document), read_yaml(RECIPES_FILE)
    reject_unknown_names("corpus", [params.corpus], recipes)
    reject_unknown_names("system", [*params.systems, *params.overrides], SYSTEMS)
    settings_keys = {
        key
        for name in SYSTEMS | WORD_SYSTEMS
        for key in get_system_class(name).settings_class.model_fields
    }
    reject_unknown_names("key", params.model | params.train | params.search, settings_keys)
    _reject_keys_of_other_corpora(params)
    for key in ("languages", "systems", "metrics"):
        for value, count in Counter(getattr(params, key)).items():
            if count > 1:
                raise UserError(f"params.yaml: {key} has a duplicate: {value}.")

    recipe = Recipe.model_validate(recipes[params.corpus])
    params.languages = params.languages or recipe.languages
    params.metrics = params.metrics or recipe.metrics
    params.features.size = params.features.size or recipe.size
    if params.data.disjoint is None:
        params.data.disjoint = recipe.disjoint
    return params, recipe


def _reject_misplaced_keys(document: Any) -> None:
    """Raise `UserError` if a known key of `document` is in another section than its own."""
    if not isinstance(document, dict):
        raise UserError("params.yaml must be a mapping from keys to values.")
    keys_by_prefix: dict[str, Container[str]] = {
        "": Params.model_fields,
        "data.": DataSection.model_fields,
        "features.": FeaturesSection.model_fields,
        "workers.": WorkersSection.model_fields,
    }
    for name in SETTINGS_SECTION_NAMES:
        keys_by_prefix[f"{name}."] = [
            key for key, section in SETTING_SECTIONS.items() if section == name
        ]
    for prefix in keys_by_prefix:
        values = document.get(prefix.removesuffix(".")) if prefix else document
        for key in values if isinstance(values, dict) else ():
            valid_prefixes = [other for other, keys in keys_by_prefix.items() if key in keys]
            if valid_prefixes and prefix not in valid_prefixes:
                valid_name = (
                    f"{valid_prefixes[0]}{key}" if valid_prefixes[0] else f"the top-level {key}"
                )
                raise UserError(
                    f"params.yaml: {prefix}{key} is in the wrong section. Use {valid_name}."
                )


def _reject_keys_of_other_corpora(params: Params) -> None:
    for key, corpora in CORPORA_BY_DATA_KEY.items():
        if getattr(params.data, key) and params.corpus in BUILT_IN_CORPORA - set(corpora):
            raise UserError(
                f"params.yaml: data.{key} requires corpus={' or '.join(corpora)}, "
                f"but corpus is {params.corpus}."
            )
