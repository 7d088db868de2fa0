"""Features from a pretrained backbone that is not trained further."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from mmengine.config import Config
from mmengine.registry import MODELS, DefaultScope

from mmtex.checkpoints import matching
from mmtex.config.loading import set_backbone_weights
from mmtex.datasets.io.images import read_image
from mmtex.devices import choose_device
from mmtex.inference.batching import classify, load_ahead
from mmtex.inference.mode import inferring
from mmtex.inference.stored_model import StoredModel
from mmtex.progress import progress_bars


def frozen_model(
    cfg: Config,
    classes: list[str],
    path: Path,
    backbone_weights: str | Path | None = None,
    device: torch.device | None = None,
) -> StoredModel:
    cfg.model.head.num_classes = len(classes)
    if backbone_weights is not None:
        set_backbone_weights(cfg, str(backbone_weights))
    with DefaultScope.overwrite_default_scope(cfg.default_scope):
        module = MODELS.build(cfg.model)
    matching.initialise(module.backbone)
    return StoredModel(module.to(choose_device(device)).eval(), cfg, classes, None, path)


def extract_features(model: StoredModel, paths: Sequence[str]) -> np.ndarray:
    """What the classifier sees of each image, computed in bfloat16 where that is faster."""
    loading = load_ahead(lambda path: model.prepare(read_image(path, model.scaling)), paths)
    with progress_bars() as bars, inferring(model.module, bfloat16=True):
        outputs = classify(model.module, ((path, sample.result()) for path, sample in loading))
        tracked = bars.track(outputs, len(paths), description="Extracting features")
        return np.array([output.features for _, output in tracked])
