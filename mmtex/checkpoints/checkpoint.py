"""A stored model. No other code knows the keys of its file, which docs/checkpoints.md lists."""

import io
import os
import pickle
import zipfile
import zlib
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from mmengine.config import Config
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from mmtex import __version__
from mmtex.atomic import replacing
from mmtex.checkpoints import format1
from mmtex.checkpoints.classes import class_names
from mmtex.checkpoints.held_out import HeldOut
from mmtex.checkpoints.provenance import Provenance
from mmtex.checkpoints.stored_config import parse_config
from mmtex.checkpoints.unpickling import plain, unpickle
from mmtex.errors import UserError

FORMAT_VERSION = 2
_READING_ERRORS = (
    *(RuntimeError, OSError, EOFError, ValueError, LookupError),
    *(pickle.PickleError, zipfile.BadZipFile, zlib.error, SafetensorError),
)


class DamagedFile(UserError):
    """A file that is cut short, fails its checksum, or is no checkpoint at all."""


@dataclass(frozen=True)
class TrainingState:
    """What resuming needs besides the weights.

    Attributes:
        step: How many steps are done.
        epoch: How many epochs are.
        seed: The run's, which orders its data.
        settings: What a resumed run is compared with, by name.
        optimizer: The optimiser's state, if it was saved.
        schedulers: Each scheduler's, if they were saved.
        runtime_info: What hooks keep in mmengine's message hub, such as the best score.
    """

    step: int
    epoch: int
    seed: int | None
    settings: dict[str, Any]
    optimizer: dict[str, Any] | None
    schedulers: Any
    runtime_info: dict[str, Any]


class Checkpoint:
    """A typed view of mmengine's dictionary, or of a file of bare weights.

    Args:
        content: The dictionary. It is public only for mmengine's hooks, which edit it.
        path: Its file.
    """

    def __init__(self, content: dict[str, Any], path: Path) -> None:
        self.content, self.path = content, path
        self._meta: dict[str, Any] = content.setdefault("meta", {})

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        """Read a torch or safetensors file onto the CPU. It cannot run code."""
        if not path.is_file():
            raise UserError(f"{path} is not a file. Give the path of a checkpoint.")
        try:
            found = load_file(path) if path.suffix == ".safetensors" else unpickle(path)
        except PermissionError as error:
            raise UserError(f"{path} cannot be read: {error.strerror}.") from error
        except _READING_ERRORS as error:
            message = f"{path} is damaged, cut short or not a checkpoint: {error}"
            raise DamagedFile(message) from error

        content: dict[str, Any] = found if isinstance(found, dict) else {}
        if "state_dict" not in content:
            nested = content.get("model")
            content = {"state_dict": nested if isinstance(nested, dict) else content}
        weights = content["state_dict"]
        if not isinstance(weights, dict) or not any(map(torch.is_tensor, weights.values())):
            raise UserError(f"{path} holds no weights. Save model.state_dict(), not the model.")
        checkpoint = cls(content, path)
        if (checkpoint.format or 0) > FORMAT_VERSION:
            raise UserError(
                f"{path} has format {checkpoint.format}, and this mmtex reads up to "
                f"{FORMAT_VERSION}. Upgrade it."
            )
        return checkpoint

    @classmethod
    def of(
        cls,
        path: Path,
        model: nn.Module,
        config: Config,
        metainfo: Mapping[str, Any] | None,
        provenance: Provenance,
        state: TrainingState | None = None,
        notes: Mapping[str, Any] | None = None,
        held_out: HeldOut | None = None,
        familiarity: dict[str, Any] | None = None,
        speck_limits: Sequence[int] = (),
    ) -> "Checkpoint":
        """A model as it is now, ready to `write`.

        Args:
            path: The file to be.
            model: Without any wrapper.
            config: All that built it and its data.
            metainfo: The data set's: its classes, and a segmenter's palette.
            provenance: What it has been trained on.
            state: What resuming needs.
            notes: Further entries for ``meta``.
            held_out: A fitted model's predictions for unseen images.
            familiarity: The record of what its training images look like.
            speck_limits: For each class, the pixels under which a region is not counted.
        """
        own = model.state_dict()
        weights = OrderedDict((name, tensor.cpu()) for name, tensor in own.items())
        weights._metadata = getattr(own, "_metadata", {})  # type: ignore[attr-defined]
        meta = {
            **(notes or {}),
            "mmtex_format": FORMAT_VERSION,
            "mmtex_version": __version__,
            "cfg": config.pretty_text,
            "working_directory": os.getcwd(),  # noqa: PTH109
        }
        if metainfo is not None:
            meta["dataset_meta"] = metainfo
        content: dict[str, Any] = {
            "meta": meta,
            "state_dict": weights,
            "provenance": provenance.to_records(),
        }
        if held_out is not None:
            content["held_out"] = held_out.to_record()
        if familiarity is not None:
            content["familiarity"] = familiarity
        if speck_limits:
            content["speck_limits"] = list(speck_limits)
        if state is not None:
            meta.update(iter=state.step, epoch=state.epoch, seed=state.seed, plan=state.settings)
            content["message_hub"] = {
                "log_scalars": {},  # They are objects, and the logs hold them anyway.
                "runtime_info": state.runtime_info,
                "resumed_keys": dict.fromkeys(state.runtime_info, True),
            }
            saved = {"optimizer": state.optimizer, "param_schedulers": state.schedulers}
            content |= {key: part for key, part in saved.items() if part is not None}
        return cls(content, path)

    def write(self) -> None:
        """Replace the file in one step, once the new one is on the disk."""
        reduced = ("meta", "message_hub", "optimizer", "param_schedulers")
        content = {key: plain(x) if key in reduced else x for key, x in self.content.items()}
        buffer = io.BytesIO()  # torch's own writer reports a full disk as an "unexpected pos".
        torch.save(content, buffer)
        with replacing(self.path) as partial:
            partial.write_bytes(buffer.getbuffer())

    @property
    def format(self) -> int | None:
        """None if mmtex did not write the file."""
        return self._meta.get("mmtex_format")

    @property
    def weights(self) -> dict[str, Tensor]:
        return self.content["state_dict"]

    @property
    def classes(self) -> list[str]:
        return class_names(self._meta.get("dataset_meta"))

    @property
    def palette(self) -> list[list[int]] | None:
        return (self._meta.get("dataset_meta") or {}).get("palette")

    @property
    def image_scaling(self) -> dict[str, Any]:
        """How its deep and many-banded images are read: the fields of a ``Scaling``."""
        if self.format == 1:
            return dict(format1.IMAGE_SCALING)
        return dict((self._meta.get("dataset_meta") or {}).get("image_scaling") or {})

    @property
    def step(self) -> int:
        return self._meta.get("iter", 0)

    @property
    def epoch(self) -> int:
        return self._meta.get("epoch", 0)

    @cached_property
    def provenance(self) -> Provenance:
        if self.format == 1:
            return format1.provenance_of(self._meta)
        return Provenance.from_records(self.content.get("provenance", ()))

    @cached_property
    def held_out(self) -> HeldOut | None:
        record = self.content.get("held_out")
        return record and HeldOut.from_record(record)

    @property
    def familiarity(self) -> dict[str, Any] | None:
        return self.content.get("familiarity")

    @property
    def speck_limits(self) -> list[int]:
        """Zeros, which let every region count, if it has none."""
        return self.content.get("speck_limits", [0] * len(self.classes))

    @property
    def training_state(self) -> TrainingState:
        settings = dict(self._meta.get("plan", {}))
        for moved_to_provenance in ("file list", "seen images"):
            settings.pop(moved_to_provenance, None)
        if "split" in settings:
            settings["split"] = settings["split"] or 1  # Format 1 has None for data with only one.
        return TrainingState(
            self.step,
            self.epoch,
            self._meta.get("seed"),
            settings,
            self.content.get("optimizer"),
            self.content.get("param_schedulers"),
            plain(self.content.get("message_hub", {}).get("runtime_info", {})),
        )

    def config(self) -> Config:
        """A fresh copy of what it was trained with. It is read as data, and never run."""
        if not isinstance(text := self._meta.get("cfg"), str):
            raise UserError(
                f"{self.path} holds weights but no config. Use a checkpoint that training wrote."
            )
        return parse_config(text, self.format, str(self.path), self.likely_directories())

    def likely_directories(self) -> list[Path]:
        """Where the relative paths in its config may start, the likeliest first."""
        recorded = self._meta.get("working_directory")
        return [*([Path(recorded)] if recorded else []), Path(), *self.path.resolve().parents]
