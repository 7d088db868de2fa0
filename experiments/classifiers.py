"""The classifier that every study trains: ResNet-18's last stage, a pooling and a linear head."""

from dataclasses import dataclass, field
from typing import Any

from mmengine.config import Config

from experiments.running import WORK, on_data
from mmtex.apis import load_config

EPOCHS, BATCH = 8, 16


@dataclass(frozen=True)
class Recipe:
    """By default, the CLASS paper's optimiser. The neck's and head's rates multiply ``rate``."""

    optimiser: str = "SGD"
    rate: float = 1e-3
    head_rate: float = 1
    neck_rate: float | None = None
    smoothing: float = 0
    fixed_norms: bool = False
    neck: dict[str, Any] = field(default_factory=lambda: {"type": "mmtex.AveragePooling"})


def classifier(recipe: Recipe, **dataset: Any) -> Config:
    cfg = load_config("gap_r18_fmd")
    cfg.model.backbone.update(type="CachedResNet", cache=str(WORK / "cache"))
    if recipe.fixed_norms:
        cfg.model.backbone.norm_eval = True
    cfg.model.neck, cfg.model.head.num_classes = recipe.neck, None
    if recipe.smoothing:
        loss = {"type": "LabelSmoothLoss", "label_smooth_val": recipe.smoothing, "mode": "original"}
        cfg.model.head.loss = loss

    extra = {"momentum": 0.9} if recipe.optimiser == "SGD" else {"fused": True}
    optimiser = {"type": recipe.optimiser, "lr": recipe.rate, "weight_decay": 0, **extra}
    rates = {"neck": recipe.neck_rate or recipe.head_rate, "head": recipe.head_rate}
    multipliers = {part: {"lr_mult": rate} for part, rate in rates.items()}
    cfg.optim_wrapper.optimizer = optimiser
    cfg.optim_wrapper.paramwise_cfg = {"custom_keys": multipliers}
    cfg.recipe.batch_size = cfg.train_dataloader.batch_size = BATCH
    cfg.train_cfg.max_epochs = cfg.param_scheduler[0].T_max = EPOCHS
    cfg.default_hooks.checkpoint.interval = EPOCHS

    # An image and its mirror are the only views, so that the frozen stages can be cached.
    cfg.train_dataloader.dataset.pipeline[2].type = "CenterCrop"
    cfg.log_level = "WARNING"
    return on_data(cfg, **dataset)
