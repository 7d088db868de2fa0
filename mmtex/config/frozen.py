"""The configs of models on a frozen backbone."""

from pathlib import Path

import timm
import torch
from mmengine.config import Config

from mmtex.config.datasets import LOADERS, set_in_datasets
from mmtex.config.loading import load_config
from mmtex.errors import UserError
from mmtex.models.timm_backbone import pretrained_cfg

CONVNEXT, DINOV2 = "convnext_tiny.fb_in22k", "vit_small_patch14_reg4_dinov2.lvd142m"


def segmenter_config(folder: Path, backbone: str | None) -> Config:
    """The config that a fitted segmenter keeps, with a gentle recipe for any further training."""
    cfg = load_config("segmentation", data_root=folder)
    _set_backbone(cfg, backbone, dinov2_blocks=(5, 8, 11))
    set_in_datasets(cfg, "hold_out", False)
    cfg.optim_wrapper.optimizer.lr /= 4
    return cfg


def classifier_config(folder: Path, backbone: str | None, quick: bool, pooling: str) -> Config:
    """The config that a fitted classifier keeps, with a gentle recipe for any further training."""
    if pooling not in ("stages", "radam"):
        raise UserError(f"pooling must be 'stages' or 'radam', not {pooling!r}.")
    cfg = load_config("classification", data_root=folder)
    _set_backbone(cfg, backbone, dinov2_blocks=(11,))
    side, has_views = 224, backbone is not None and not quick
    cfg.model.neck.type = "mmtex.StagePooling" if pooling == "stages" else "mmtex.RADAMPooling"
    if backbone and pooling == "radam":
        cfg.model.backbone.update(normalise=False, **_dilation(backbone))
    elif has_views and pretrained_cfg(cfg.model.backbone.name).fixed_input_size:
        cfg.model.views = [(1.0, False), (1.0, True)]
    elif has_views:
        side, cfg.model.views = 320, [(1.0, False), (0.7, True), (0.5, False)]

    resize = {
        "type": "Resize",
        "scale": (side, side),
        "backend": "pillow",
        "interpolation": "bicubic",
    }
    steps = [{"type": "mmtex.LoadImageFromFile"}, resize, {"type": "mmpretrain.PackInputs"}]
    for name in LOADERS:
        cfg[name].dataset.update(pipeline=list(steps), hold_out=False)
        cfg[name].batch_size = 8
    cfg.train_dataloader.dataset.pipeline.insert(2, {"type": "RandomFlip", "prob": 0.5})
    for name in ("train_pipeline", "test_pipeline", "tta_pipeline", "tta_model"):
        cfg.pop(name)
    cfg.optim_wrapper = {"type": "OptimWrapper", "optimizer": {"type": "AdamW", "lr": 1e-5}}
    cfg.recipe.batch_size, cfg.train_cfg.max_epochs, cfg.param_scheduler[0].T_max = 8, 5, 5
    return cfg


def _set_backbone(cfg: Config, name: str | None, dinov2_blocks: tuple[int, ...]) -> None:
    """With no name, ConvNeXt's stages give fine detail, and DINOv2's blocks the meaning."""
    single = {**cfg.model.backbone, "name": name or CONVNEXT}
    pair = [single, {**single, "name": DINOV2, "out_indices": dinov2_blocks}]
    cfg.model.backbone = single if name else {"type": "mmtex.JoinedBackbones", "backbones": pair}


def _dilation(backbone: str) -> dict[str, int]:
    try:
        with torch.device("meta"):
            timm.create_model(backbone, features_only=True, output_stride=8)
    except (TypeError, AssertionError):  # How timm's families say that they cannot dilate.
        return {}
    return {"output_stride": 8}
