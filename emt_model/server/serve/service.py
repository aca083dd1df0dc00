"""A translator and its glossaries, shared by concurrent requests."""

import asyncio
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from emt_model.data.corpus import Direction
from emt_model.data.glossary_file import append_correction
from emt_model.errors import UserError
from emt_model.inference.results import DetailedTranslation
from emt_model.inference.translator import Translator
from emt_model.server.serve.batching import Batcher, Operation
from emt_model.server.serve.watched_glossary import WatchedGlossary
from emt_model.text.vocabulary import SPECIAL_TOKENS

MAX_DETECTION_CHARACTERS = 2_000
"""The length of the prefix from which a text's language is detected."""
WARM_UP_WORD_COUNT = 12
"""About the length of a caption."""

type LanguageRanking = list[tuple[str, float]]
"""Language codes with confidences from 0 to 1, best first."""


class TranslationService:
    """Runs `translator` in a `Batcher`. Corrections go to the last of `glossary_paths`."""

    def __init__(self, translator: Translator, glossary_paths: Sequence[Path]) -> None:
        if translator.model.system.image_requirement == "required":
            raise UserError(
                f"{translator.model.name} requires an image for each sentence, so it cannot be "
                "served. Use emt translate --pictures."
            )
        self.translator = translator
        self.directions: list[Direction] = list(translator.model.system.directions)
        self._glossaries = [WatchedGlossary(path, translator.languages) for path in glossary_paths]
        self._correction_lock = threading.Lock()
        self._operations: dict[tuple[Direction, int], Operation[list[DetailedTranslation]]] = {}
        self._batcher = Batcher()

    def close(self) -> None:
        self._batcher.close()

    def warm_up(self) -> None:
        """Build the tokenizers, indexes and kernels that a first request would wait for."""
        for direction in self.directions:
            tokens = self.translator.model.system.vocabularies[direction.source].tokens
            words = [token for token in tokens[len(SPECIAL_TOKENS) :] if token.isalpha()]
            text = f"{' '.join(words[:WARM_UP_WORD_COUNT])}. " * 2
            self.submit_translation([text], direction).result()
            self.submit_detection([text]).result()

    def submit_translation(
        self, texts: Sequence[str], direction: Direction, n_best: int = 1
    ) -> Future[list[list[DetailedTranslation]]]:
        """Return the future of up to `n_best` translations of each of `texts`."""
        operation = self._operations.setdefault(
            (direction, n_best), partial(self._translate_batch, direction, n_best)
        )
        return self._batcher.submit(operation, texts)

    def submit_detection(self, texts: Sequence[str]) -> Future[list[LanguageRanking]]:
        prefixes = [text[:MAX_DETECTION_CHARACTERS] for text in texts]
        return self._batcher.submit(self._detect_batch, prefixes)

    async def list_word_translations(self, word: str, direction: Direction) -> list[str]:
        """Return the translations of `word` in the glossaries and the model's dictionary."""

        def look_up_words(words: list[str]) -> list[list[str]]:
            glossaries = [glossary.get_entries() for glossary in self._glossaries]
            return [
                self.translator.list_word_translations(word, *direction, glossary=glossaries)
                for word in words
            ]

        return (await asyncio.wrap_future(self._batcher.submit(look_up_words, [word])))[0]

    def save_correction(self, direction: Direction, term: str, translation: str) -> None:
        """Append a correction to the glossary file. It applies from the next batch."""
        with self._correction_lock:
            append_correction(self._glossaries[-1].path, direction, term, translation)
            self._glossaries[-1].reload_entries()

    def _translate_batch(
        self, direction: Direction, n_best: int, texts: list[str]
    ) -> list[list[DetailedTranslation]]:
        glossaries = [glossary.get_entries() for glossary in self._glossaries]
        return self.translator.translate_detailed(texts, *direction, n_best, glossary=glossaries)

    def _detect_batch(self, texts: list[str]) -> list[LanguageRanking]:
        return [self.translator.detect_language(text) for text in texts]
