"""Derive the level of detail that speakers are asked for from other languages' captions."""

from itertools import islice
from statistics import median_high
from typing import NamedTuple

from icu4py.breakers import WordBreaker

from emt_model.data.caption_rows import Caption

DEFAULT_WORD_COUNT = 12
"""The typical length of an English caption in Multi30k."""
SAMPLE_SIZE = 200
"""The number of images that determine the typical length and supply the examples."""


class Guidance(NamedTuple):
    word_count: int
    example: Caption | None
    """A caption of another image. One of the same image would be translated, not described."""


class LengthGuide:
    """`references` maps an image name to its captions in other languages."""

    def __init__(self, references: dict[str, list[Caption]]) -> None:
        self._references = references
        self._samples = [
            (image, caption, count_words(caption))
            for image, captions in islice(references.items(), SAMPLE_SIZE)
            for caption in captions
        ]
        word_counts = [word_count for _, _, word_count in self._samples]
        self._typical_word_count = median_high(word_counts or [DEFAULT_WORD_COUNT])

    def get_guidance(self, image: str) -> Guidance:
        """Return the median length of the references of `image`, or else of all images."""
        word_counts = [count_words(caption) for caption in self._references.get(image, ())]
        word_count = median_high(word_counts or [self._typical_word_count])
        example = min(
            (sample for sample in self._samples if sample[0] != image),
            key=lambda sample: abs(sample[2] - word_count),
            default=None,
        )
        return Guidance(word_count, example[1] if example else None)


def count_words(caption: Caption) -> int:
    """Count with ICU, as the page does, so that scripts without spaces are counted too."""
    return sum(any(map(str.isalnum, word)) for word in WordBreaker(caption.caption, "und"))
