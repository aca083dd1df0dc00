"""Decide which image each speaker captions next."""

import time
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, field

LEASE_SECONDS = 600
"""How long an image is reserved for the speaker who sees it."""
MAX_SESSION_COUNT = 1000
"""Beyond this, the least recently active speaker's lease and skipped images are forgotten."""


@dataclass
class _Session:
    leased_image: str | None = None
    lease_deadline: float = 0.0
    skipped_images: set[str] = field(default_factory=set)


class ImageScheduler:
    """Assigns `image_names`, in that order, until each has `target_count` captions.

    `priority_images` are completed first, and images with fewer captions precede the others. Not
    thread-safe.
    """

    def __init__(
        self, image_names: Iterable[str], priority_images: Container[str], target_count: int
    ) -> None:
        self._caption_counts = dict.fromkeys(image_names, 0)
        self._priority_images = priority_images
        self._target_count = target_count
        self._images_by_speaker: dict[str, set[str]] = defaultdict(set)
        self._sessions: OrderedDict[str, _Session] = OrderedDict()

    def assign_image(self, speaker: str) -> str | None:
        """Lease an image to `speaker`, the same one until it is captioned or skipped.

        An image that others hold is assigned only if no other is left, since they may have quit.
        """
        session, now = self._get_session(speaker), time.monotonic()
        excluded_images = session.skipped_images | self.get_captioned_images(speaker)
        image = session.leased_image
        if image is None or image in excluded_images or not self._is_incomplete(image):
            lease_counts = Counter(
                other.leased_image
                for other in self._sessions.values()
                if other.lease_deadline > now
            )

            def get_sort_key(name: str) -> tuple[bool, bool, int]:
                count = self._caption_counts[name] + lease_counts.get(name, 0)
                return count >= self._target_count, name not in self._priority_images, count

            candidates = (
                name
                for name, count in self._caption_counts.items()
                if count < self._target_count and name not in excluded_images
            )
            image = min(candidates, key=get_sort_key, default=None)
        session.leased_image, session.lease_deadline = image, now + LEASE_SECONDS
        return image

    def record_caption(self, speaker: str, image: str) -> None:
        if image in self._caption_counts:
            self._caption_counts[image] += 1
        self._images_by_speaker[speaker].add(image)
        if (session := self._sessions.get(speaker)) and session.leased_image == image:
            session.leased_image = None

    def skip_image(self, speaker: str, image: str) -> None:
        self._get_session(speaker).skipped_images.add(image)

    def remove_image(self, image: str) -> None:
        self._caption_counts.pop(image, None)

    def get_captioned_images(self, speaker: str) -> set[str]:
        return self._images_by_speaker.get(speaker, set())

    def count_progress(self) -> tuple[int, int]:
        """Return the number of captions that count towards the target, and the target."""
        saved_count = sum(min(count, self._target_count) for count in self._caption_counts.values())
        return saved_count, self._target_count * len(self._caption_counts)

    def _is_incomplete(self, image: str) -> bool:
        return self._caption_counts.get(image, self._target_count) < self._target_count

    def _get_session(self, speaker: str) -> _Session:
        session = self._sessions.setdefault(speaker, _Session())
        self._sessions.move_to_end(speaker)
        if len(self._sessions) > MAX_SESSION_COUNT:
            self._sessions.popitem(last=False)
        return session
