"""The images that speakers may see, re-encoded so that only their pixels leave the machine."""

import hashlib
import io
import tempfile
import threading
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import IO

from emt_model.errors import UserError
from emt_model.vision.archives import Member, iterate_members
from emt_model.vision.image_io import IMAGE_SUFFIXES, MAX_IMAGE_BYTES, decode_image, encode_jpeg

MAX_IMAGE_COUNT = 200_000
"""Selecting an image scans all incomplete ones. COCO has 123,287."""
MAX_SIDE_PIXELS = 1280
"""Enough for a phone's screen, in a few hundred kilobytes."""
CACHED_IMAGE_COUNT = 128
MAX_CONCURRENT_DECODES = 2
"""Bounds the memory of simultaneous requests."""
IMAGE_ID_LENGTH = 20
"""In hexadecimal digits."""


def compute_image_id(name: str) -> str:
    """Return an ID that does not reveal `name`, and stays valid when other images are added."""
    return hashlib.sha256(name.encode()).hexdigest()[:IMAGE_ID_LENGTH]


class ImageCatalog:
    """The image files in the directory or archive `source`."""

    def __init__(self, source: Path) -> None:
        self._members: dict[str, Member] = {}
        self._spool: IO[bytes] | None = None
        self._spool_lock = threading.Lock()
        self._decode_slots = threading.Semaphore(MAX_CONCURRENT_DECODES)
        self.render_jpeg = lru_cache(CACHED_IMAGE_COUNT)(self._render_jpeg)
        is_directory = source.is_dir()
        for member in iterate_members(source):
            path = PurePosixPath(member.name)
            if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith("."):
                if len(self._members) == MAX_IMAGE_COUNT:
                    raise UserError(f"{source} has over {MAX_IMAGE_COUNT:,} images. Use a subset.")
                needs_copy = not is_directory and member.size <= MAX_IMAGE_BYTES
                self._members[member.name] = self._spool_member(member) if needs_copy else member
        if not self._members:
            raise UserError(f"{source} has no image file ({', '.join(IMAGE_SUFFIXES)}).")
        self.name_by_id = {compute_image_id(name): name for name in self._members}

    def _render_jpeg(self, name: str) -> bytes:
        """Return the image `name` as a JPEG file. Raise `UserError` if it is unusable."""
        if (member := self._members[name]).size > MAX_IMAGE_BYTES:
            raise UserError(f"{name} is larger than {MAX_IMAGE_BYTES // 10**6} MB.")
        with self._decode_slots:
            image = decode_image(member.read(), name, MAX_SIDE_PIXELS)
            image.thumbnail((MAX_SIDE_PIXELS, MAX_SIDE_PIXELS))
            return encode_jpeg(image)

    def _spool_member(self, member: Member) -> Member:
        """Copy an archive's `member` to an unnamed temporary file, which allows random access."""
        self._spool = self._spool or tempfile.TemporaryFile()  # noqa: SIM115
        offset = self._spool.tell()
        size = self._spool.write(member.read())
        return Member(member.name, size, partial(self._open_spooled, self._spool, offset, size))

    def _open_spooled(self, spool: IO[bytes], offset: int, size: int) -> IO[bytes]:
        with self._spool_lock:
            spool.seek(offset)
            return io.BytesIO(spool.read(size))
