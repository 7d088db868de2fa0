"""Training what follows a frozen backbone, from maps that it computed once."""

import copy
from collections.abc import Callable, Sequence
from tempfile import TemporaryDirectory
from typing import Any

import torch
from mmengine.config import Config
from mmengine.hooks import Hook
from torch import nn

from mmtex.config.schedule import set_length
from mmtex.datasets.feature_crops import FeatureCrops, View
from mmtex.engine.runner import Runner

CROP_SIZE, BATCH_SIZE, LEARNING_RATE = 96, 8, 0.012


def train_on_views(
    segmenter: Any,
    cfg: Config,
    views: Sequence[View],
    metainfo: dict[str, Any],
    steps: int,
    after_step: Callable[[], None],
) -> Any:
    """A trained copy of the segmenter, in evaluation mode, which shares its backbone.

    Args:
        segmenter: What ``cfg.model`` builds, with its weights initialised or trained.
        cfg: Gives the schedule's shape, the precision and the seed.
        views: What to train on.
        metainfo: That of their data set.
        steps: How long to train.
        after_step: Is called after each.
    """
    # The runner need not initialise, move or update a backbone that it never runs.
    trainee = copy.deepcopy(segmenter, {id(segmenter.backbone): nn.Identity()})
    usual_crop = trainee.data_preprocessor.size
    trainee.data_preprocessor.size = (CROP_SIZE, CROP_SIZE)
    kept = ("default_scope", "accelerate", "randomness", "param_scheduler", "train_cfg")
    run = Config(copy.deepcopy({key: cfg[key] for key in kept}))
    set_length(run, steps, by_epoch=False)
    run.update(
        device=str(next(segmenter.parameters()).device),
        optim_wrapper={"optimizer": {"type": "AdamW", "lr": LEARNING_RATE, "foreach": True}},
        default_hooks={"checkpoint": None, "logger": None},
        data_check=False,
        log_level="ERROR",
    )
    loader = {
        "dataset": FeatureCrops(views, CROP_SIZE, metainfo),
        "batch_size": BATCH_SIZE,
        "sampler": {"type": "InfiniteSampler"},
        "pin_memory": False,
    }
    settings = ("default_scope", "randomness", "param_scheduler", "train_cfg", "optim_wrapper")
    with TemporaryDirectory() as folder, torch.enable_grad():
        Runner(
            trainee,
            folder,
            cfg=run,
            train_dataloader=loader,
            custom_hooks=[_AfterStep(after_step)],
            **{key: run[key] for key in (*settings, "default_hooks", "log_level")},
        ).train()
    with torch.no_grad():
        trainee.decode_head.conv_seg.bias += trainee.scribble_loss.prior_shift()
    trainee.backbone, trainee.data_preprocessor.size = segmenter.backbone, usual_crop
    return trainee.eval()


class _AfterStep(Hook):
    def __init__(self, action: Callable[[], None]) -> None:
        self.action = action

    def after_train_iter(self, *_: Any, **__: Any) -> None:
        self.action()
