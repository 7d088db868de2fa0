"""Reading checkpoints without running their code, and finding them in a work folder."""

import pickle
import re
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from mmtex.errors import UserError

FORMAT_VERSION = 1
TEMPLATES = ("iter_{}.pth", "epoch_{}.pth")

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


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Read a torch or safetensors file onto the CPU, with its weights under ``state_dict``."""
    if not path.is_file():
        raise UserError(f"{path} is not a file. Give the path of a checkpoint.")
    try:
        content = load_file(path) if path.suffix == ".safetensors" else _unpickle(path)
    except (RuntimeError, OSError, EOFError, ValueError, LookupError, pickle.PickleError,
            zipfile.BadZipFile, SafetensorError) as error:  # fmt: skip
        raise UserError(f"{path} is damaged, cut short or not a checkpoint: {error}") from error

    checkpoint: dict[str, Any] = content if isinstance(content, dict) else {}
    if "state_dict" not in checkpoint:
        nested = checkpoint.get("model")
        checkpoint = {"state_dict": nested if isinstance(nested, dict) else checkpoint}
    state = checkpoint["state_dict"]
    if not isinstance(state, dict) or not any(map(torch.is_tensor, state.values())):
        raise UserError(f"{path} holds no weights. Save model.state_dict(), not the model.")
    version = checkpoint.setdefault("meta", {}).get("mmtex_format", FORMAT_VERSION)
    if version > FORMAT_VERSION:
        raise UserError(
            f"{path} has format {version}, and this mmtex reads up to {FORMAT_VERSION}. Upgrade it."
        )
    return checkpoint


def _unpickle(path: Path) -> Any:
    with path.open("rb") as file:
        is_archive = file.read(4) == b"PK\x03\x04"  # The test that torch.load makes.
    if is_archive:
        with zipfile.ZipFile(path) as archive:
            if any(name.lower().endswith("/constants.pkl") for name in archive.namelist()):
                raise ValueError("it is a TorchScript program, which torch.load would run")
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


def numbered_checkpoints(folder: Path, template: str) -> list[Path]:
    """The files named like ``iter_{}.pth``, earliest first."""
    pattern = re.compile(r"(\d+)".join(map(re.escape, re.split(r"\{.*?\}", template))))
    matches = (pattern.fullmatch(path.name) for path in folder.glob("*"))
    return [folder / m[0] for m in sorted(filter(None, matches), key=lambda m: int(m[1]))]


def latest_checkpoint(folder: Path, templates: Iterable[str] = TEMPLATES) -> Path | None:
    """The most advanced checkpoint. It is found from the files, so a folder can be moved."""
    newest = [path for name in set(templates) for path in numbered_checkpoints(folder, name)[-1:]]
    if len(newest) < 2:
        return newest[0] if newest else None

    def progress(path: Path) -> tuple[int, int]:
        meta = read_checkpoint(path)["meta"]
        return meta["iter"], meta["epoch"]

    return max(newest, key=progress)
