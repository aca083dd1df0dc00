"""A reader for dicts of tensors in PyTorch's pre-zip format, which runs no code from the file.

The format is five pickles (magic number, version, system information, the object, the storage
keys), followed by each storage as a 64-bit element count and its bytes.
"""

import pickle
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

MAGIC_NUMBER = 0x1950A86A20F9469CFC6C
DTYPES = {"Half": "<f2", "Float": "<f4", "Double": "<f8"}


class _Storage(NamedTuple):
    key: str
    dtype: str
    offset: int


class _Tensor:
    """The layout of a tensor. Early versions of PyTorch set it through `__setstate__`."""

    __slots__ = ("layout",)

    def __init__(self, *arguments: Any) -> None:
        self.layout = arguments[:4]

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.layout = state[:4]


class _RestrictedUnpickler(pickle.Unpickler):
    """Resolves every permitted global to an inert class or a string, and imports nothing."""

    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file, encoding="latin-1")
        self.dtypes: dict[str, str] = {}

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return type("Mapping", (dict,), {})
        is_tensor_class = name.endswith("Tensor") and name.removesuffix("Tensor") in DTYPES
        if module in ("torch", "torch.cuda") and name.removesuffix("Storage") in DTYPES:
            return DTYPES[name.removesuffix("Storage")]
        if (module in ("torch", "torch.cuda") and is_tensor_class) or (
            module == "torch._utils" and name in ("_rebuild_tensor", "_rebuild_tensor_v2")
        ):
            return type("Tensor", (_Tensor,), {})  # a subclass, so a pickle cannot alter `_Tensor`
        raise pickle.UnpicklingError(f"{module}.{name} is not a tensor or a dict")

    def persistent_load(self, persistent_id: Any) -> Any:
        _, dtype, key, _, _, view = persistent_id
        if dtype not in DTYPES.values():
            raise pickle.UnpicklingError("a storage has an unknown type")
        self.dtypes[key] = dtype
        return _Storage(key, dtype, view[1] if view else 0)


def read_legacy_tensors(path: Path) -> dict[Any, np.ndarray]:
    """Return the floating-point tensors in `path` by key. Raise `ValueError` for other content."""
    try:
        with path.open("rb") as file:
            magic_number, _, _ = (_RestrictedUnpickler(file).load() for _ in range(3))
            if magic_number != MAGIC_NUMBER:
                raise ValueError("it is not a PyTorch file")
            unpickler = _RestrictedUnpickler(file)
            tensors, storages = unpickler.load(), {}
            for key in _RestrictedUnpickler(file).load():
                byte_count = int.from_bytes(file.read(8), "little")
                byte_count *= np.dtype(unpickler.dtypes[key]).itemsize
                if byte_count > path.stat().st_size - file.tell():
                    raise ValueError("it is truncated")
                storages[key] = file.read(byte_count)
        return {key: _build_array(storages, *tensor.layout) for key, tensor in tensors.items()}
    except (
        pickle.UnpicklingError,
        EOFError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        MemoryError,
    ) as error:
        raise ValueError(str(error)) from error


def _build_array(
    storages: dict[str, bytes],
    storage: _Storage | None,
    offset: int,
    shape: tuple[int, ...],
    strides: tuple[int, ...],
) -> np.ndarray:
    """Return a view of a storage. numpy refuses a view that exceeds its buffer."""
    if storage is None or not shape or 0 in shape:
        return np.empty(0)
    buffer, item_size = storages[storage.key], np.dtype(storage.dtype).itemsize
    byte_strides = [stride * item_size for stride in strides]
    array: np.ndarray = np.ndarray(
        shape, storage.dtype, buffer, (storage.offset + offset) * item_size, byte_strides
    )
    if array.nbytes > len(buffer):
        raise ValueError("a tensor is larger than its storage")
    return array
