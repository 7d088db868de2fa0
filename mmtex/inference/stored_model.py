"""Opening a trained model from its checkpoint alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from mmengine.config import Config
from mmengine.dataset import Compose, pseudo_collate
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import MODELS, DefaultScope

from mmtex import __version__, stack
from mmtex.atomic import replacing
from mmtex.checkpoints.checkpoint import FORMAT_VERSION, read_checkpoint
from mmtex.checkpoints.classes import class_names
from mmtex.checkpoints.matching import load_exactly
from mmtex.checkpoints.sources import locate
from mmtex.checkpoints.stored_config import stored_config
from mmtex.datasets.overlays import distinct_colours
from mmtex.devices import choose_device, has_bfloat16
from mmtex.engine.acceleration import lay_channels_last
from mmtex.errors import UserError

_READERS = ("LoadImageFromFile", "LoadAnnotations")


@dataclass
class StoredModel:
    """A trained model in evaluation mode, with all that prediction needs.

    Attributes:
        module: The network, with its ``data_preprocessor``.
        config: What it was trained with.
        classes: Their names, by label.
        palette: A segmenter's colour for each.
        checkpoint: The file that it came from.
    """

    module: Any
    config: Config
    classes: list[str]
    palette: list[list[int]] | None
    checkpoint: Path

    def __post_init__(self) -> None:
        dataset = (self.config.get("test_dataloader") or self.config.val_dataloader).dataset
        steps = dataset.get("pipeline") or dataset.dataset.pipeline
        self.steps = [step for step in steps if not step["type"].endswith(_READERS)]
        with DefaultScope.overwrite_default_scope(self.config.default_scope):
            self.pipeline = Compose(self.steps)

    @property
    def segments(self) -> bool:
        return hasattr(self.module, "decode_head")

    @property
    def colours(self) -> list[list[int]]:
        return self.palette or distinct_colours(len(self.classes))

    def prepare(self, image: np.ndarray, resize: bool = True) -> dict[str, Any]:
        """RGB pixels -> a sample, resized and cropped as in testing."""
        shapes = dict.fromkeys(("img_shape", "ori_shape"), image.shape[:2])
        sample = {"img": cv2.cvtColor(image, cv2.COLOR_RGB2BGR), **shapes}
        for step in self.pipeline.transforms:
            sample = step(sample) if resize or "Resize" not in type(step).__name__ else sample
        return sample

    def batch(self, samples: list[dict[str, Any]]) -> dict[str, Any]:
        """Samples -> normalised ``inputs`` and their ``data_samples``, on the model's device."""
        return self.module.data_preprocessor(pseudo_collate(samples))

    def save(self, seen: Sequence[str] = ()) -> None:
        """Write it, with the digests of the images that it must not be tested on."""
        meta = {
            "mmtex_format": FORMAT_VERSION,
            "mmtex_version": __version__,
            "plan": {"seen images": list(seen)},
            "cfg": self.config.pretty_text,
            "dataset_meta": {"classes": self.classes, "palette": self.palette},
        }
        state = {name: tensor.cpu() for name, tensor in self.module.state_dict().items()}
        with replacing(self.checkpoint) as partial, partial.open("wb") as file:
            torch.save({"meta": meta, "state_dict": state}, file)


def load_model(model: str | Path, device: str | None = None) -> StoredModel:
    """Open a checkpoint, or a work folder's latest. Its config is read as data and is never run.

    Args:
        model: A file, a work folder or a URL.
        device: By default a GPU, if there is one.
    """
    if not (path := locate(model)).is_file():
        raise UserError(f"{model} is neither a checkpoint nor a folder that holds one.")
    checkpoint = read_checkpoint(path)
    meta = checkpoint["meta"]
    cfg = stored_config(checkpoint, path)
    stack.require(cfg.default_scope)
    cfg.model.setdefault("data_preprocessor", cfg.get("data_preprocessor"))
    with DefaultScope.overwrite_default_scope(cfg.default_scope):
        module = revert_sync_batchnorm(MODELS.build(cfg.model))
    load_exactly(module, checkpoint["state_dict"], str(path))
    module.to(chosen := choose_device(device)).eval()
    if has_bfloat16(chosen) and chosen.type == "cuda":  # Tensor cores read channels last.
        lay_channels_last(module)
    about = meta.get("dataset_meta") or {}
    if not (classes := class_names(about)):
        raise UserError(f"{path} does not name its classes. Use a checkpoint that training wrote.")
    return StoredModel(module, cfg, classes, about.get("palette"), path)
