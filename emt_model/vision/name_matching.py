"""Match the image names in a captions table to file paths."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

from emt_model.vision.image_io import IMAGE_SUFFIXES

type Components = tuple[str, ...]

CAPTION_INDEX_PATTERN = re.compile(r"(#[a-z]+)?#\d+$")
"""Flickr's caption IDs append an index to the file name, as in 1.jpg#0 and 1.jpg#enc#0."""
INTEGER_PATTERN = re.compile(r"0*([1-9][0-9]*|0)(\.0+)?")
"""A spreadsheet or pandas drops an ID's leading zeros, or writes it as a float."""


def find_image_paths(
    image_names: Iterable[str],
    file_paths: Iterable[str],
    get_image_name: Callable[[str], str] = str,
) -> dict[str, list[str]]:
    """Return the closest matches in `file_paths` for each of `image_names`.

    A name may omit directories or have additional leading ones, omit the extension or have another
    one, differ in letter case, end in a caption index, or spell a number differently. Names in
    different directories never share a file. `get_image_name` maps a file path to the form that
    the names use.

    >>> find_image_paths(["B", "x/a.jpg", "y/a.jpg"], ["x/a.jpg", "x/b.png"])
    {'B': ['x/b.png'], 'x/a.jpg': ['x/a.jpg'], 'y/a.jpg': []}
    """
    name_by_path = {path: get_image_name(path) for path in file_paths}
    path_by_name = {name: path for path, name in name_by_path.items()}
    matches = {name: [path_by_name[name]] if name in path_by_name else [] for name in image_names}
    for get_key in (str, _remove_extension, _normalize_number):
        if unmatched_names := [name for name, paths in matches.items() if not paths]:
            index = _PathIndex(name_by_path, get_key)
            matches |= {name: index.find_paths(name) for name in unmatched_names}
    return matches | {name: [] for name in _find_conflicting_names(matches, name_by_path)}


class _PathIndex:
    """File paths by their trailing components, with `get_key` applied to the file name."""

    def __init__(self, name_by_path: dict[str, str], get_key: Callable[[str], str]) -> None:
        self._get_key = get_key
        self._by_components: dict[Components, list[str]] = defaultdict(list)
        self._by_trailing_components: dict[Components, list[str]] = defaultdict(list)
        for path, name in name_by_path.items():
            *directories, file_name = _split_normalized_path(name)
            components = (*directories, get_key(file_name))
            self._by_components[components].append(path)
            for start in range(1, len(components)):
                self._by_trailing_components[components[start:]].append(path)

    def find_paths(self, image_name: str) -> list[str]:
        """Return the paths that equal `image_name`, else end in it, else are a suffix of it."""
        *directories, file_name = _split_normalized_path(image_name)
        for spelling in (file_name, CAPTION_INDEX_PATTERN.sub("", file_name)):
            components = (*directories, self._get_key(spelling))
            candidates = [
                self._by_components.get(components),
                self._by_trailing_components.get(components),
                *(
                    self._by_components.get(components[start:])
                    for start in range(1, len(components))
                ),
            ]
            if paths := next(filter(None, candidates), None):
                return paths
        return []


def _find_conflicting_names(
    matches: dict[str, list[str]], name_by_path: dict[str, str]
) -> list[str]:
    """Return the names that match one file only because their differing directories are ignored."""
    directories_by_path: dict[str, dict[str, Components]] = defaultdict(dict)
    for image_name, paths in matches.items():
        if len(paths) == 1 and image_name != name_by_path[paths[0]]:
            components = _split_normalized_path(image_name)
            if len(components) > len(_split_normalized_path(name_by_path[paths[0]])):
                directories_by_path[paths[0]][image_name] = components[:-1]
    conflicting_names: list[str] = []
    for directories_by_name in directories_by_path.values():
        longest = max(directories_by_name.values(), key=len)
        if any(longest[-len(other) :] != other for other in directories_by_name.values()):
            conflicting_names += directories_by_name
    return conflicting_names


def _split_normalized_path(path: str) -> Components:
    normalized_path = unicodedata.normalize("NFC", path).lower().replace("\\", "/")
    return PurePosixPath(normalized_path).parts or ("",)


def _remove_extension(file_name: str) -> str:
    """Remove only an image extension, so that a sidecar such as 1.xml never matches the name 1."""
    return file_name.rpartition(".")[0] if file_name.endswith(IMAGE_SUFFIXES) else file_name


def _normalize_number(file_name: str) -> str:
    stem = _remove_extension(file_name)
    return match[1] if (match := INTEGER_PATTERN.fullmatch(stem)) else stem
