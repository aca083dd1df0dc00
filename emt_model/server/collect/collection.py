"""The state of one collection: its images, its captions file, and each speaker's next task."""

import sys
import threading
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from emt_model.data.caption_rows import MAX_CAPTION_CHARACTERS, Caption
from emt_model.errors import UserError
from emt_model.server.collect.caption_file import CaptionFile
from emt_model.server.collect.guidance import LengthGuide
from emt_model.server.collect.image_catalog import ImageCatalog, compute_image_id
from emt_model.server.collect.scheduler import ImageScheduler
from emt_model.text.languages import LANGUAGE_CODE_PATTERN, match_language
from emt_model.vision.name_matching import find_image_paths

MAX_SAVED_CAPTION_COUNT = 2_000_000
"""Bounds the disk space and memory that a holder of the link can use."""


class Collection:
    """Collects `captions_per_image` captions in `language` for each image. Thread-safe.

    Of `reference_captions` and the rows already in `caption_file`, those in `language` count as
    progress, and the others determine the order of the images and the requested length.
    """

    def __init__(
        self,
        catalog: ImageCatalog,
        caption_file: CaptionFile,
        language: str,
        reference_captions: Sequence[Caption] = (),
        captions_per_image: int = 1,
    ) -> None:
        self.catalog, self.language, self._caption_file = catalog, language, caption_file
        self._lock = threading.Lock()
        rows = [
            (Caption(row["image"], row["lang"].strip(), row["caption"]), row["speaker"])
            for row in caption_file.read_rows()
        ]
        self._saved_count = len(rows)
        saved_captions = {caption[:3] for caption, _ in rows}
        rows += [(row, "") for row in reference_captions if row[:3] not in saved_captions]
        # The order of the IDs is pseudorandom, so a partial collection is a fair sample.
        image_names = [name for _, name in sorted(catalog.name_by_id.items())]
        matches = find_image_paths({caption.image for caption, _ in rows}, image_names)
        own_codes = {
            code
            for code in {caption.lang for caption, _ in rows}
            if LANGUAGE_CODE_PATTERN.fullmatch(code) and match_language(code, [language])
        }
        references: dict[str, list[Caption]] = defaultdict(list)
        self._scheduler = ImageScheduler(image_names, references, captions_per_image)
        for caption, speaker in rows:
            if len(matches[caption.image]) == 1 and caption.caption.strip():
                if caption.lang in own_codes:
                    self._scheduler.record_caption(speaker, matches[caption.image][0])
                else:
                    references[matches[caption.image][0]].append(caption)
        self.reference_image_count = len(references)
        self._length_guide = LengthGuide(references)

    def assign_task(self, speaker: str) -> dict[str, Any] | None:
        """Return the next image for `speaker`, with its guidance, or None if none is left."""
        while True:
            with self._lock:
                image = self._scheduler.assign_image(speaker)
            if image is None:
                return None
            if self.render_image(image):
                word_count, example = self._length_guide.get_guidance(image)
                return {
                    "image_id": compute_image_id(image),
                    "word_count": word_count,
                    "example": example and {"text": example.caption, "language": example.lang},
                }

    def render_image(self, image: str) -> bytes | None:
        """Return `image` as a JPEG file. If it is unusable, report and remove it instead."""
        try:
            return self.catalog.render_jpeg(image)
        except UserError as error:
            print(f"warning: {error} It is skipped.", file=sys.stderr)
            with self._lock:
                self._scheduler.remove_image(image)
            return None

    def save_caption(self, speaker: str, image: str, text: str) -> None:
        """Save `text`. It replaces an earlier caption by `speaker`, so a retry adds no row."""
        row = {
            "image": image,
            "lang": self.language,
            "caption": _validate_caption(text),
            "speaker": speaker,
            "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
        }
        with self._lock:
            if self._saved_count >= MAX_SAVED_CAPTION_COUNT:
                raise UserError(f"The limit of {MAX_SAVED_CAPTION_COUNT:,} captions is reached.")
            try:
                if image in self._scheduler.get_captioned_images(speaker):
                    self._caption_file.replace_caption(row)
                    return
                self._caption_file.append_row(row)
            except UserError as error:  # the file's fault, whose path a speaker must not see
                raise OSError(str(error)) from error
            self._scheduler.record_caption(speaker, image)
            self._saved_count += 1

    def skip_image(self, speaker: str, image: str) -> None:
        with self._lock:
            self._scheduler.skip_image(speaker, image)

    def get_progress(self, speaker: str | None = None) -> dict[str, int]:
        with self._lock:
            saved_count, target_count = self._scheduler.count_progress()
            own_count = len(self._scheduler.get_captioned_images(speaker)) if speaker else 0
        return {"saved_count": saved_count, "target_count": target_count, "own_count": own_count}


def _validate_caption(text: str) -> str:
    """Return `text` on one line. Raise `UserError` for a caption that `prepare` would reject."""
    caption = " ".join(filter(None, map(str.strip, text.replace("\t", " ").splitlines())))
    if len(caption) > MAX_CAPTION_CHARACTERS:
        raise UserError(f"The caption has over {MAX_CAPTION_CHARACTERS:,} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in caption):
        raise UserError("The caption contains a control character.")
    if not any(map(str.isalnum, caption)):
        raise UserError("The caption is empty. Write at least one word.")
    return caption
