"""The config of a classifier on a frozen backbone."""

from pathlib import Path

import timm
import torch
from mmengine.config import Config

from mmtex.config.datasets import LOADERS
from mmtex.config.loading import load_config
from mmtex.errors import UserError
from mmtex.models.timm_backbone import pretrained_cfg


def frozen_config(folder: str | Path, backbone: str, quick: bool, pooling: str) -> Config:
    """The config that a fitted model keeps, with a gentle recipe for any further training."""
    if pooling not in ("stages", "radam"):
        raise UserError(f"pooling must be 'stages' or 'radam', not {pooling!r}.")
    cfg = load_config("classification", data_root=Path(folder).expanduser().absolute())
    cfg.model.backbone.name, side = backbone, 224
    cfg.model.neck.type = "mmtex.StagePooling" if pooling == "stages" else "mmtex.RADAMPooling"
    if pooling == "radam":
        cfg.model.backbone.update(normalise=False, **_dilation(backbone))
    elif not quick and pretrained_cfg(backbone).fixed_input_size:
        cfg.model.views = [(1.0, False), (1.0, True)]
    elif not quick:
        side, cfg.model.views = 320, [(1.0, False), (0.7, True), (0.5, False)]

    resize = {
        "type": "Resize",
        "scale": (side, side),
        "backend": "pillow",
        "interpolation": "bicubic",
    }
    steps = [{"type": "mmtex.LoadImageFromFile"}, resize, {"type": "PackInputs"}]
    for name in LOADERS:
        cfg[name].dataset.update(pipeline=list(steps), hold_out=False)
        cfg[name].batch_size = 8
    cfg.train_dataloader.dataset.pipeline.insert(2, {"type": "RandomFlip", "prob": 0.5})
    for name in ("train_pipeline", "test_pipeline", "tta_pipeline", "tta_model"):
        cfg.pop(name)
    cfg.optim_wrapper = {"type": "OptimWrapper", "optimizer": {"type": "AdamW", "lr": 1e-5}}
    cfg.recipe.batch_size, cfg.train_cfg.max_epochs, cfg.param_scheduler[0].T_max = 8, 5, 5
    return cfg


def _dilation(backbone: str) -> dict[str, int]:
    try:
        with torch.device("meta"):
            timm.create_model(backbone, features_only=True, output_stride=8)
    except (TypeError, AssertionError):  # How timm's families say that they cannot dilate.
        return {}
    return {"output_stride": 8}
