"""The limits and sections of the systems' settings."""

import pytest
from pydantic import ValidationError

from emt_model.systems import SYSTEMS, WORD_SYSTEMS, get_system_class
from emt_model.training.settings import SETTING_SECTIONS

SETTINGS_CLASSES = {name: get_system_class(name).settings_class for name in SYSTEMS | WORD_SYSTEMS}


@pytest.mark.parametrize("name", SETTINGS_CLASSES)
def test_every_integer_setting_has_an_upper_limit(name):
    settings_class = SETTINGS_CLASSES[name]
    for key, default in settings_class().model_dump().items():
        if type(default) is int:
            with pytest.raises(ValidationError):
                settings_class(**{key: 10**20 if key == "seed" else 10**8})


@pytest.mark.parametrize("key", ["beams", "rewards"])
@pytest.mark.parametrize("values", [[], [10**7], [1] * 1000])
def test_search_candidates_are_limited(key, values):
    with pytest.raises(ValidationError):
        SETTINGS_CLASSES["transformer"](**{key: values})


def test_every_section_key_is_a_setting():
    keys = {key for cls in SETTINGS_CLASSES.values() for key in cls.model_fields}
    assert SETTING_SECTIONS.keys() == keys - {"seed"}


def test_training_values_omit_search_keys():
    settings_class = SETTINGS_CLASSES["roundtrip"]
    values = settings_class(layers=3, beams=[7], coverage=2).dump_training_values()
    assert settings_class(**values) == settings_class(layers=3)
