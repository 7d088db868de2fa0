"""Scoring a checkpoint on a config's test data."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from mmengine.config import Config

from mmtex.checkpoints.sources import read_source
from mmtex.config.datasets import dataset_configs, follow_checkpoint
from mmtex.config.loading import ConfigSource, config_name, load_config
from mmtex.engine.distributed import run_device
from mmtex.engine.precision import half_dtype
from mmtex.engine.runner import Runner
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
    overwrite: bool = False,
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
        overwrite: Replace the masks or pictures of an earlier test.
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
    stored = read_source(checkpoint)
    follow_checkpoint(cfg, stored, split)
    for unused in ("train", "val"):  # So that only the test data need be present.
        cfg[f"{unused}_cfg"] = cfg[f"{unused}_dataloader"] = None
    cfg.optim_wrapper = cfg.param_scheduler = cfg.val_evaluator = None
    cfg.load_from, cfg.resume, cfg.launcher = str(stored.path), False, launcher
    cfg.work_dir = str(work_dir or cfg.get("work_dir") or Path("work_dirs", config_name(cfg)))
    cfg.device = device or cfg.get("device")
    if tta:
        _augment(cfg)
    if show_dir is not None:
        drawing = {"type": "mmtex.OverlayHook", "show_dir": str(show_dir), "overwrite": overwrite}
        cfg.custom_hooks = [*(cfg.get("custom_hooks") or []), drawing]
    if out is not None:
        if cfg.get("default_scope") != "mmseg":
            raise UserError("--out writes masks, so it needs a segmenter.")
        writing = {"type": "mmtex.MaskOutputHook", "out": str(out), "overwrite": overwrite}
        cfg.custom_hooks = [*(cfg.get("custom_hooks") or []), writing]
    runner = build_runner(cfg)
    if amp:  # Upstream's own setting means float16 on every GPU.
        mixed = torch.autocast(run_device(cfg).type, half_dtype(run_device(cfg)))
        runner.model.test_step = mixed(runner.model.test_step)
    if isinstance(runner, Runner):  # Another runner reads the file again for itself.
        runner.load_from_checkpoint(stored)
    return scores(runner.test())


test.__test__ = False  # type: ignore[attr-defined]  # Or pytest collects it wherever it is imported.


def _augment(cfg: Config) -> None:
    if "tta_pipeline" not in cfg or "tta_model" not in cfg:
        raise UserError(f"--tta needs tta_pipeline and tta_model, and {cfg.filename} lacks them.")
    for dataset in dataset_configs(cfg, "test_dataloader"):
        dataset["pipeline"] = cfg.tta_pipeline
    cfg.model = {**cfg.tta_model, "module": cfg.model}
    if cfg.model["type"] == "SegTTAModel":  # mmseg's own is wrong for a head of one channel.
        cfg.model["type"] = "mmtex.SegTTAModel"
