"""Sentence-level examples for manual inspection: translations and rounds of the game."""

from collections import defaultdict
from typing import NamedTuple

from emt_model.data.corpus import Direction
from emt_model.text.tokenizers import get_tokenizer
from pipeline.report.results import Results
from pipeline.support.loading import PipelineData

TRANSLATION_SAMPLE_COUNT, GAME_ROUND_COUNT = 6, 4
"""Per direction: about two or three rows of cards on the page."""


class TranslationSample(NamedTuple):
    """A test sentence with its translations, by system name."""

    direction: str
    source: str
    reference: str
    translations: dict[str, str]


class GameRoundExample(NamedTuple):
    """A round of the game, with a detokenized message and image names instead of indices."""

    direction: str
    message: str
    candidate_images: list[str]
    target_image: str
    predicted_image: str


def select_translation_samples(results: Results, data: PipelineData) -> list[TranslationSample]:
    """Return evenly spaced test sentences, among those that the most systems translated."""
    test_captions, samples = data.load_captions("test"), []
    # Indexed by direction, source text and system name.
    outputs: dict[Direction, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for _, system_name, result in results.list_rows():
        for text, translation in zip(result["sources"], result["translations"], strict=True):
            outputs[Direction(*result["direction"])][text][system_name] = translation
    for direction, outputs_by_text in outputs.items():
        source, target = (test_captions[language] for language in direction)
        reference_indices: dict[str, list[int]] = defaultdict(list)
        for text, indices in zip(source.texts, source.find_parallel_indices(target), strict=True):
            reference_indices[text] += indices
        max_system_count = max(map(len, outputs_by_text.values()))
        texts = [text for text in outputs_by_text if len(outputs_by_text[text]) == max_system_count]
        detokenize = get_tokenizer(direction.target).detokenize
        stride = max(1, len(texts) // TRANSLATION_SAMPLE_COUNT)
        for text in texts[::stride][:TRANSLATION_SAMPLE_COUNT]:
            reference = target.texts[reference_indices[text][0]] if reference_indices[text] else ""
            translations = {
                system_name: detokenize(line.split())
                for system_name, line in outputs_by_text[text].items()
            }
            samples.append(TranslationSample(str(direction), text, reference, translations))
    return samples


def collect_game_rounds(results: Results, data: PipelineData) -> list[GameRoundExample]:
    """Return the first `GAME_ROUND_COUNT` recorded rounds of each system and direction."""
    return [
        GameRoundExample(
            direction,
            get_tokenizer(result["direction"][0]).detokenize(game_round["message"]),
            [data.image_names[index] for index in game_round["candidate_indices"]],
            data.image_names[game_round["target_index"]],
            data.image_names[game_round["predicted_index"]],
        )
        for direction, _, result in results.list_rows()
        for game_round in result["examples"].get("rounds", [])[:GAME_ROUND_COUNT]
    ]
