"""Opening a trained model from its checkpoint alone."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from mmengine.config import Config
from mmengine.dataset import Compose, pseudo_collate
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import MODELS, DefaultScope

from mmtex import stack
from mmtex.checkpoints.checkpoint import Checkpoint
from mmtex.checkpoints.held_out import HeldOut
from mmtex.checkpoints.matching import load_exactly
from mmtex.checkpoints.provenance import Provenance
from mmtex.checkpoints.sources import read_source
from mmtex.config.datasets import dataset_configs
from mmtex.datasets.io.images import UNSCALED
from mmtex.datasets.io.scaling import Scaling
from mmtex.datasets.overlays import distinct_colours
from mmtex.devices import choose_device, has_bfloat16
from mmtex.engine.acceleration import lay_channels_last
from mmtex.errors import UserError
from mmtex.evaluation.familiarity import Familiarity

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
        provenance: The images that it has been trained on.
        scaling: How deep and many-banded images are brought to 8-bit RGB for it.
        familiarity: What a fitted model's training images look like.
        held_out: What `save` stores of its predictions for unseen images.
        speck_limits: For each of a segmenter's classes, the pixels under which a region is not
            counted.
    """

    module: Any
    config: Config
    classes: list[str]
    palette: list[list[int]] | None
    checkpoint: Path
    provenance: Provenance = field(default_factory=Provenance)
    scaling: Scaling = UNSCALED
    familiarity: Familiarity | None = None
    held_out: HeldOut | None = None
    speck_limits: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        steps = next(dataset_configs(self.config, "test_dataloader", "val_dataloader"))["pipeline"]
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

    def save(self) -> None:
        """Write it to ``checkpoint``."""
        metainfo: dict[str, Any] = {"classes": self.classes, "palette": self.palette}
        metainfo["image_scaling"] = self.scaling._asdict()
        facts = self.checkpoint, self.module, self.config, metainfo, self.provenance
        familiarity = None if self.familiarity is None else self.familiarity.to_record()
        Checkpoint.of(
            *facts, held_out=self.held_out, familiarity=familiarity, speck_limits=self.speck_limits
        ).write()


def load_model(model: str | Path, device: str | None = None) -> StoredModel:
    """Open a checkpoint, or a work folder's latest. Its config is read as data and is never run.

    Args:
        model: A file, a work folder or a URL.
        device: By default a GPU, if there is one.
    """
    return open_model(read_source(model), device)


def open_model(checkpoint: Checkpoint, device: str | None = None) -> StoredModel:
    cfg, path = checkpoint.config(), checkpoint.path
    stack.require(cfg.default_scope)
    cfg.model.setdefault("data_preprocessor", cfg.get("data_preprocessor"))
    with DefaultScope.overwrite_default_scope(cfg.default_scope):
        module = revert_sync_batchnorm(MODELS.build(cfg.model))
    load_exactly(module, checkpoint.weights, str(path))
    module.to(chosen := choose_device(device)).eval()
    if has_bfloat16(chosen) and chosen.type == "cuda":  # Tensor cores read channels last.
        lay_channels_last(module)
    if not checkpoint.classes:
        raise UserError(f"{path} does not name its classes. Use a checkpoint that training wrote.")
    facts = checkpoint.classes, checkpoint.palette, path, checkpoint.provenance
    record = checkpoint.familiarity
    familiarity = None if record is None else Familiarity.from_record(record)
    scaling, limits = Scaling(**checkpoint.image_scaling), checkpoint.speck_limits
    return StoredModel(module, cfg, *facts, scaling, familiarity, speck_limits=limits)
