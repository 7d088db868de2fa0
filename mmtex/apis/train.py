"""Training a model from a config."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mmengine import dist
from mmengine.config import Config
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmtex.checkpoints.work_folder import latest_checkpoint
from mmtex.config import schedule
from mmtex.config.datasets import build_dataset, dataset_configs
from mmtex.config.loading import ConfigSource, load_config
from mmtex.config.model_edits import set_backbone, set_backbone_weights, set_crop_size
from mmtex.config.recipe import adapt_to_data
from mmtex.datasets.splits import MissingSubset
from mmtex.engine.batch_size import choose_batch_size
from mmtex.engine.distributed import join_process_group, run_device
from mmtex.engine.precision import with_mixed_precision
from mmtex.engine.runs import build_runner, default_work_dir, scores
from mmtex.errors import UserError


@dataclass(frozen=True)
class TrainingResult:
    """
    Attributes:
        work_dir: Where the logs and checkpoints are.
        checkpoint: The last checkpoint.
        metrics: Its scores on the validation data; empty without validation.
    """

    work_dir: Path
    checkpoint: Path | None
    metrics: dict[str, float]


def train(
    config: ConfigSource,
    *,
    data_root: str | Path | None = None,
    work_dir: str | Path | None = None,
    iters: int | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    split: int | None = None,
    groups: str | None = None,
    seed: int | None = None,
    resume: bool | str | Path = False,
    load_from: str | Path | None = None,
    backbone: str | None = None,
    backbone_weights: str | Path | None = None,
    crop_size: int | None = None,
    amp: bool = False,
    validate: bool = True,
    launcher: str = "none",
    cfg_options: Mapping[str, Any] | None = None,
) -> TrainingResult:
    """Train a model, as ``mmtex train`` does.

    Args:
        config: A path, the name of a shipped config, or a `Config`.
        data_root: The data set's own folder.
        work_dir: For logs and checkpoints; by default an unused folder in ``work_dirs/``.
        iters: Train for this many steps, with the whole schedule rescaled.
        epochs: The same in epochs.
        batch_size: Images in each process's step. The recipe is adapted to the total.
        split: Which of the data set's splits, from 1.
        groups: For your own folder, a regular expression that names the object in each image.
        seed: For the weights, the order of the data and its augmentation.
        resume: True continues from the work folder's latest checkpoint; a path, from that one.
        load_from: A whole model's weights to start from.
        backbone: A timm name, for a config whose backbone is timm's.
        backbone_weights: The backbone's weights: a file, a URL, ``hf://owner/name`` or ``none``.
        crop_size: The side of a segmenter's training crops.
        amp: Use mixed precision.
        validate: Score on the validation data while training and at the end.
        launcher: As in mmengine. torchrun is recognised without it.
        cfg_options: Edits to the config, as in `load_config`.
    """
    cfg = load_config(
        config, data_root=data_root, split=split, groups=groups, cfg_options=cfg_options
    )
    if cfg.get("train_cfg") is None:
        raise UserError(f"{cfg.filename} has no train_cfg, so it cannot train a model.")
    sizes = {"iters": iters, "epochs": epochs, "batch_size": batch_size, "crop_size": crop_size}
    for name, value in sizes.items():
        if value is not None and value < 1:
            raise UserError(f"--{name.replace('_', '-')} must be at least 1, but it is {value}.")
    cfg.launcher = launcher
    join_process_group(cfg)

    if batch_size is not None:
        cfg.train_dataloader.batch_size = batch_size
    if seed is not None:
        cfg.merge_from_dict({"randomness.seed": seed})
    if load_from is not None:
        cfg.load_from = str(load_from)
    if backbone is not None:
        set_backbone(cfg, backbone)
    if crop_size is not None:
        set_crop_size(cfg, crop_size)
    if backbone_weights is not None:
        set_backbone_weights(cfg, str(backbone_weights))
    if amp:
        cfg.optim_wrapper = with_mixed_precision(cfg.optim_wrapper, run_device(cfg))
    if not validate or _has_nothing_held_out(cfg):
        cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = None

    cfg.resume = bool(resume) or cfg.get("resume", False)
    work_dir = work_dir or cfg.get("work_dir")
    if not isinstance(resume, bool):
        cfg.resume_from = str(resume)
        if work_dir is None and Path(resume).exists():
            work_dir = resume if Path(resume).is_dir() else Path(resume).parent
    cfg.work_dir = str(work_dir or default_work_dir(cfg, fresh=not cfg.resume))
    choose_batch_size(cfg)
    if iters is not None or epochs is not None:
        _set_length(cfg, iters, epochs)
    elif (cfg.get("recipe") or {}).get("images"):
        adapt_to_data(cfg, len(build_dataset(cfg, "train")))

    runner = build_runner(cfg)
    runner.register_hook(last := _LastScores())
    runner.train()
    if runner.val_loop is not None and last.step != runner.iter:  # Resumed when already finished.
        runner.val()
    folder = Path(runner.work_dir)
    dist.barrier()  # Until the first rank has saved.
    return TrainingResult(folder, latest_checkpoint(folder), last.metrics)


class _LastScores(Hook):
    def __init__(self) -> None:
        self.step: int | None = None
        self.metrics: dict[str, float] = {}

    def after_val_epoch(self, runner: Runner, metrics: dict[str, Any]) -> None:
        self.step, self.metrics = runner.iter, scores(metrics)


def _has_nothing_held_out(cfg: Config) -> bool:
    """A folder of very few images trains on all of them, and says that it has no score."""
    if any(
        x.get("type") == "mmtex.SegmentationFolder" for x in dataset_configs(cfg, "val_dataloader")
    ):
        try:
            build_dataset(cfg, "val")
        except MissingSubset:
            return True
    return False


def _set_length(cfg: Config, iters: int | None, epochs: int | None) -> None:
    if iters is not None and epochs is not None:
        raise UserError("Give --iters or --epochs, not both.")
    by_epoch = schedule.counts_epochs(cfg)
    stepwise = any(not item.get("by_epoch", True) for item in schedule.schedulers(cfg))
    steps = _steps_an_epoch(cfg) if (stepwise if by_epoch else epochs) else None
    if iters is not None:
        schedule.set_length(cfg, iters, False, steps)
    elif epochs is not None:
        schedule.set_length(cfg, epochs if by_epoch else epochs * (steps or 1), by_epoch, steps)
    if cfg.get("recipe"):
        cfg.recipe.iters = None  # The length is now the user's, whatever the batch.


def _steps_an_epoch(cfg: Config) -> int:
    images = len(build_dataset(cfg, "train"))
    return math.ceil(images / (cfg.train_dataloader.batch_size * dist.get_world_size()))
