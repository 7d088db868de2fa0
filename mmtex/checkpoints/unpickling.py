"""Reading torch's files without running their code, and writing only what can be read so."""

import pickle
import zipfile
from collections.abc import Mapping
from pathlib import Path, PurePath
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

_ALLOWED = {
    "builtins": {"set", "frozenset", "slice"},
    "__builtin__": {"set", "frozenset", "slice"},
    "collections": {"Counter", "OrderedDict"},
    "torch": {"Size", "device"},
    "torch._utils": {"_rebuild_parameter", "_rebuild_tensor", "_rebuild_tensor_v2"},
}


class _Skipped(dict):
    """Stands in for any other class or function that a pickle names, and does nothing."""

    def __init__(self, *args: Any, **kwargs: Any) -> None: ...
    def __setstate__(self, state: Any) -> None: ...
    def extend(self, items: Any) -> None: ...
    def append(self, item: Any) -> None: ...


class _TensorUnpickler(pickle.Unpickler):
    """Builds tensors and plain containers only.

    ``weights_only=True`` would refuse mmengine's own checkpoints, whose log history names
    ``getattr``, and torch 2.1 has no way to extend its list.
    """

    def find_class(self, module: str, name: str) -> Any:
        return super().find_class(module, name) if name in _ALLOWED.get(module, ()) else _Skipped


_TENSOR_PICKLE = SimpleNamespace(
    __name__=__name__,
    Unpickler=_TensorUnpickler,
    load=lambda file, **options: _TensorUnpickler(file, **options).load(),
)


def unpickle(path: Path) -> Any:
    """A file's tensors and plain containers, on the CPU."""
    with path.open("rb") as file:
        is_archive = file.read(4) == b"PK\x03\x04"  # The test that torch.load makes.
    if is_archive:
        with zipfile.ZipFile(path) as archive:
            if any(name.lower().endswith("/constants.pkl") for name in archive.namelist()):
                raise ValueError("it is a TorchScript program, which torch.load would run")
            # torch writes a checksum for each tensor, unless told not to, but never reads it.
            has_checksums = any(entry.CRC for entry in archive.infolist())
            if has_checksums and (damaged := archive.testzip()):
                raise ValueError(f"its part {damaged.partition('/')[2]} fails its checksum")
    return torch.load(path, map_location="cpu", pickle_module=_TENSOR_PICKLE, weights_only=False)


def plain(value: Any) -> Any:
    """Reduce to the containers and numbers that any torch loads with ``weights_only=True``."""
    if isinstance(value, _Skipped):
        return None
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (tuple if isinstance(value, tuple) else list)(plain(item) for item in value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return str(value) if isinstance(value, PurePath) else value
