import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import toy

from emt_model import Translator, UserError
from emt_model.data.corpus import Direction
from emt_model.files import compute_sha256, read_json, write_json
from emt_model.inference.decoding_options import SearchParameters
from emt_model.storage.format_1_defaults import FORMAT_1_DEFAULTS
from emt_model.storage.model_directory import read_config
from emt_model.storage.schema import FORMAT_VERSION, VisionConfig
from emt_model.systems import SYSTEMS, get_system_class
from emt_model.systems.model import load_model, save_model

STORED_DIRECTORY = Path(__file__).with_name("stored")
EN_DE = Direction("en", "de")


@pytest.mark.parametrize("name", SYSTEMS)
def test_loaded_model_translates_like_the_trained_one(name, get_model_directory):
    corpus = toy.build_corpus()
    sources = corpus.val["en"]
    arguments = sources.tokens, EN_DE, corpus.features[sources.feature_indices]
    trained_model, loaded_model = toy.get_trained_model(name), load_model(get_model_directory(name))
    assert loaded_model.system.translate(*arguments) == trained_model.system.translate(*arguments)
    assert loaded_model.system.decoding == trained_model.system.decoding
    assert loaded_model.system.vocabularies == trained_model.system.vocabularies
    assert loaded_model.truecasers == trained_model.truecasers


@pytest.mark.parametrize(
    "model_directory", sorted(STORED_DIRECTORY.glob("format-*/*/")), ids=lambda path: path.name
)
def test_released_format_gives_recorded_translations(model_directory, tmp_path):
    expected = read_json(model_directory.parent / "expected.json")
    save_model(load_model(model_directory), tmp_path / "resaved")
    assert read_config(tmp_path / "resaved").format == FORMAT_VERSION
    features = toy.build_corpus().features
    for directory in (model_directory, tmp_path / "resaved"):
        system = load_model(directory).system
        translations = system.translate_best(expected["words"], EN_DE, features)
        assert translations == expected[model_directory.name]


@pytest.mark.parametrize("name", FORMAT_1_DEFAULTS)
def test_every_setting_has_a_format_1_default(name):
    settings_class = get_system_class(name).settings_class
    assert FORMAT_1_DEFAULTS[name].keys() == settings_class.model_fields.keys()
    settings_class.model_validate(FORMAT_1_DEFAULTS[name])


def test_format_1_config_is_migrated(tmp_path):
    document = read_json(STORED_DIRECTORY / "format-1" / "agents" / "config.json")
    assert "share_encoder" not in document["settings"]
    search = {"width": 3, "reward": 0.5, "normalize": 0.25}
    document["decoding"]["en-de"]["trials"] = [{"search": search, "bleu": 7, "length_ratio": 0.9}]
    document["vision"] = {"backbone": "resnet50.tv_in1k", "size": 64}
    model_directory = shutil.copytree(STORED_DIRECTORY / "format-1" / "agents", tmp_path / "copy")
    write_json(model_directory / "config.json", document)

    settings = read_config(model_directory).settings
    assert (settings["share_encoder"], settings["hidden"]) == (True, 48)
    model = load_model(model_directory)
    assert model.vision == VisionConfig(backbone="resnet50.tv_in1k", image_size=64)
    (trial,) = model.system.decoding["en-de"].trials
    assert (trial.options, trial.bleu, trial.length_ratio) == (
        SearchParameters(3, 0.5, 0.25),
        7,
        0.9,
    )


def replace_bytes(old, new):
    def corrupt_data(data):
        assert old in data
        return data.replace(old, new)

    return corrupt_data


@pytest.mark.parametrize("format_version", [1, FORMAT_VERSION])
@pytest.mark.parametrize(
    ("file_name", "corrupt_data", "message"),
    [
        ("weights.safetensors", lambda data: data[:-1] + b"\x55", "damaged"),
        ("text.json", lambda data: data[:50], "damaged"),
        ("config.json", lambda data: data[:50], "damaged"),
        ("config.json", lambda data: b"[]", "damaged"),
        ("config.json", replace_bytes(b'"hidden": 48', b'"hidden": 8'), "damaged"),
        ("config.json", replace_bytes(b'"length_ratio"', b'"unknown_key"'), "damaged"),
        ("config.json", replace_bytes(b'"format": ', b'"format": 9'), "newer"),
    ],
)
def test_damaged_or_newer_model_raises_one_line_error(
    format_version, file_name, corrupt_data, message, get_model_directory, tmp_path
):
    source_directory = (
        get_model_directory("agents")
        if format_version == FORMAT_VERSION
        else STORED_DIRECTORY / f"format-{format_version}" / "agents"
    )
    model_directory = shutil.copytree(source_directory, tmp_path / "copy")
    path = model_directory / file_name
    path.write_bytes(corrupt_data(path.read_bytes()))
    with pytest.raises(UserError, match=message) as error_info:
        Translator.load(model_directory)
    assert "\n" not in str(error_info.value)


@pytest.mark.parametrize(
    ("key_path", "value", "message"),
    [
        ("settings.layers", 10**6, "'layers' is 1000000"),
        ("settings.width", 2**20, "'width' is 1048576"),
        ("settings.seed", 10**22, "'seed' is"),
        ("settings.beams", [10**7], "'beams.0' is 10000000"),
        ("decoding.en-de.options.beam_size", 10**7, "beam_size' is 10000000"),
        ("decoding.en-de.length_ratio", 1e9, "length_ratio' is 1000000000"),
        ("feature_dim", 10**12, "'feature_dim' is"),
        ("settings.expert_count", 4, "'expert_count', so it is from a newer release"),
        ("decoding.en-de.options.top_p", 1, "top_p', so it is from a newer release"),
        ("system", "os.system", "'os.system'.*python -m emt_model"),
    ],
)
def test_config_error_names_the_key(key_path, value, message, tmp_path):
    save_model(load_model(STORED_DIRECTORY / "format-1" / "roundtrip"), tmp_path / "model")
    document = parent = read_json(tmp_path / "model" / "config.json")
    *parent_keys, last_key = key_path.split(".")
    for key in parent_keys:
        parent = parent[key]
    parent[last_key] = value
    write_json(tmp_path / "model" / "config.json", document)
    with pytest.raises(UserError, match=message):
        load_model(tmp_path / "model")


def test_format_1_coverage_becomes_a_search_parameter():
    system = load_model(STORED_DIRECTORY / "format-1" / "roundtrip").system
    assert system.decoding["en-de"].options.coverage_penalty == system.settings.coverage == 0.5


def test_text_file_with_valid_checksum_and_invalid_schema_is_rejected(tmp_path):
    model_directory = shutil.copytree(STORED_DIRECTORY / "format-1" / "lexicon", tmp_path / "copy")
    write_json(model_directory / "text.json", {"vocabularies": []})
    document = read_json(model_directory / "config.json")
    document["checksums"]["text.json"] = compute_sha256(model_directory / "text.json")
    write_json(model_directory / "config.json", document)
    with pytest.raises(UserError, match=r"text\.json is damaged"):
        load_model(model_directory)


def test_metadata_needs_no_torch_and_loading_needs_no_trainer():
    script = """
import json, sys
from pathlib import Path
import emt_model.data.corpus, emt_model.evaluation.metrics, emt_model.evaluation.significance
import emt_model.inference.decoding_options
from emt_model.storage.model_directory import read_config, read_text_config

model_directories = [path for path in Path(sys.argv[1]).iterdir() if path.is_dir()]
for directory in model_directories:
    read_text_config(directory, read_config(directory))
imported = {"torch": "torch" in sys.modules}

from emt_model import Translator

for directory in model_directories:
    Translator.load(directory)
print(json.dumps(imported | {"trainer": "emt_model.training.trainer" in sys.modules}))
"""
    output = subprocess.check_output(
        [sys.executable, "-c", script, STORED_DIRECTORY / "format-1"],
        cwd=STORED_DIRECTORY.parents[1],
    )
    assert json.loads(output) == {"torch": False, "trainer": False}


def test_python_interface_translates_lines(get_model_directory):
    translator = Translator.load(str(get_model_directory("aligned_nmt")))
    lines = ["A red circle.", "", " \t", "A red circle. Two blue stars are on the left."]
    assert translator.translate(iter(lines), source="EN", target="de-AT") == [
        "Ein roter Kreis.",
        "",
        " \t",
        "Ein roter Kreis. Links sind zwei blaue Sterne.",
    ]
    assert translator.translate([], "en", "de") == []


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("lexicon", (["x"], "en", "fr"), "supports en, de, not fr"),
        ("lexicon", (["x"], "en", "EN"), "both en"),
        ("lexicon", ("A dog.", "en", "de"), "a list"),
        ("nearest_neighbor", (["x"], "en", "de"), "requires an image for each sentence"),
    ],
)
def test_invalid_request_raises_user_error(name, arguments, message, get_model_directory):
    with pytest.raises(UserError, match=message):
        Translator.load(get_model_directory(name)).translate(*arguments)


def test_format_2_keeps_the_stored_glossary_and_sentence_pairs():
    translator = Translator.load(STORED_DIRECTORY / "format-2" / "lexicon")
    term, sentence = translator.translate(["hexagon", "Good morning."], "en", "de")
    assert (term, sentence) == ("Sechseck", "Guten Morgen.")
