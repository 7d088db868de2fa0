"""Scoring a checkpoint on a config's test data."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from mmengine.config import Config

from mmtex.checkpoints.checkpoint import read_checkpoint
from mmtex.checkpoints.classes import class_names
from mmtex.checkpoints.sources import locate
from mmtex.config.loading import ConfigSource, build_dataset, config_name, has_splits, load_config
from mmtex.engine.distributed import run_device
from mmtex.engine.precision import half_dtype
from mmtex.engine.runs import build_runner, scores
from mmtex.errors import UserError


def test(
    config: ConfigSource,
    checkpoint: str | Path,
    *,
    data_root: str | Path | None = None,
    work_dir: str | Path | None = None,
    split: int | None = None,
    tta: bool = False,
    show_dir: str | Path | None = None,
    out: str | Path | None = None,
    amp: bool = False,
    device: str | None = None,
    launcher: str = "none",
    cfg_options: Mapping[str, Any] | None = None,
) -> dict[str, float]:
    """Score a checkpoint, as ``mmtex test`` does.

    Args:
        config: A path, the name of a shipped config, or a `Config`.
        checkpoint: A file, a URL, or a work folder for its latest checkpoint.
        data_root: The data set's own folder.
        work_dir: For the log; by default ``work_dirs/NAME``.
        split: Which of the data set's splits; by default the one that the model was trained on.
        tta: Average over the config's scales and flips.
        show_dir: Where to draw each image with its truth and prediction.
        out: Where to write a segmenter's predicted masks.
        amp: Use mixed precision.
        device: Such as ``cpu`` or ``cuda:1``. By default a GPU, if there is one.
        launcher: As in mmengine. torchrun is recognised without it.
        cfg_options: Edits to the config, as in `load_config`.

    Returns:
        The scores in percent, such as ``aAcc`` (pixel accuracy) and ``mIoU``.
    """
    cfg = load_config(config, data_root=data_root, split=split, cfg_options=cfg_options)
    if cfg.get("test_dataloader") is None:
        raise UserError(f"{cfg.filename} has no test_dataloader, so it cannot test a model.")
    if not (path := locate(checkpoint)).is_file():
        raise UserError(f"{checkpoint} is neither a checkpoint nor a folder that holds one.")
    follow_checkpoint(cfg, read_checkpoint(path)["meta"], split)
    for unused in ("train", "val"):  # So that only the test data need be present.
        cfg[f"{unused}_cfg"] = cfg[f"{unused}_dataloader"] = None
    cfg.optim_wrapper = cfg.param_scheduler = cfg.val_evaluator = None
    cfg.load_from, cfg.resume, cfg.launcher = str(path), False, launcher
    cfg.work_dir = str(work_dir or cfg.get("work_dir") or Path("work_dirs", config_name(cfg)))
    cfg.device = device or cfg.get("device")
    if tta:
        _augment(cfg)
    if show_dir is not None:
        drawing = {"type": "mmtex.OverlayHook", "show_dir": str(show_dir)}
        cfg.custom_hooks = [*(cfg.get("custom_hooks") or []), drawing]
    if out is not None:
        if cfg.get("default_scope") != "mmseg" or not isinstance(cfg.test_evaluator, dict):
            raise UserError("--out writes masks, so it needs a segmenter with one test_evaluator.")
        cfg.test_evaluator["output_dir"] = str(out)
    runner = build_runner(cfg)
    if amp:  # Upstream's own setting means float16 on every GPU.
        mixed = torch.autocast(run_device(cfg).type, half_dtype(run_device(cfg)))
        runner.model.test_step = mixed(runner.model.test_step)
    try:
        return scores(runner.test())
    finally:
        runner.visualizer.close()


test.__test__ = False  # type: ignore[attr-defined]  # Or pytest collects it wherever it is imported.


def follow_checkpoint(cfg: Config, meta: dict[str, Any], asked_split: int | None) -> None:
    """Take its split, since another's test images are its training images, and its classes."""
    dataset, plan = cfg.test_dataloader.dataset, meta.get("plan", {})
    if dataset.get("type") == "mmtex.ImageFolder":
        dataset.setdefault("classes", class_names(meta.get("dataset_meta")) or None)
    if plan.get("split", 1) not in (None, 1) and asked_split is None and has_splits(cfg):
        dataset.split = plan["split"] if build_dataset(cfg, "test").split_count > 1 else 1


def _augment(cfg: Config) -> None:
    if "tta_pipeline" not in cfg or "tta_model" not in cfg:
        raise UserError(f"--tta needs tta_pipeline and tta_model, and {cfg.filename} lacks them.")
    cfg.test_dataloader.dataset.pipeline = cfg.tta_pipeline
    cfg.model = {**cfg.tta_model, "module": cfg.model}
