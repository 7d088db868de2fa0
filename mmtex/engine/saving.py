"""What a run leaves in its work folder: checkpoints, and a copy of its config."""

import time
from pathlib import Path
from typing import Any

import mmengine
import torch
from mmengine.runner import Runner
from torch import nn

from mmtex.atomic import replacing
from mmtex.checkpoints.checkpoint import Checkpoint, TrainingState
from mmtex.checkpoints.provenance import Provenance
from mmtex.checkpoints.work_folder import RUN_CONFIG_HEADER
from mmtex.engine.precision import divergence_advice
from mmtex.engine.resuming import run_settings
from mmtex.engine.transfers import map_tensors
from mmtex.errors import UserError


def save_run(
    runner: Runner,
    model: nn.Module,
    provenance: Provenance,
    speck_limits: list[int],
    path: Path,
    meta: dict[str, Any],
    with_optimizer: bool,
    with_schedulers: bool,
) -> None:
    """Write a checkpoint. ``meta`` holds its ``iter`` and ``epoch``, and any further notes."""
    for key, tensor in model.state_dict().items():
        # Some attention masks are infinite by design, but nothing is ever meant to be NaN.
        if torch.is_tensor(tensor) and tensor.isnan().any():
            raise UserError(
                f"{key} is NaN after step {runner.iter + 1}, so {path.name} was not saved. "
                f"Earlier checkpoints are intact. {divergence_advice(runner.optim_wrapper)}"
            )
    optimizer = runner.optim_wrapper.state_dict() if with_optimizer else None
    state = TrainingState(
        meta["iter"],
        meta["epoch"],
        runner.seed,
        run_settings(runner),
        map_tensors(torch.Tensor.cpu, optimizer),
        _scheduler_states(runner.param_schedulers) if with_schedulers else None,
        map_tensors(torch.Tensor.cpu, dict(runner.message_hub.state_dict()["runtime_info"])),
    )
    notes = meta | {
        "experiment_name": runner.experiment_name,
        "time": time.strftime("%Y%m%d_%H%M%S"),
        "mmengine_version": mmengine.__version__,
    }
    metainfo = getattr(runner.train_dataloader.dataset, "metainfo", None)
    checkpoint = Checkpoint.of(
        path, model, runner.cfg, metainfo, provenance, state, notes, speck_limits=speck_limits
    )
    runner.call_hook("before_save_checkpoint", checkpoint=checkpoint.content)
    checkpoint.write()


def save_config(runner: Runner) -> None:
    """Copy the config into the work folder, unless a file of the user's has its name there."""
    source = Path(runner.cfg.filename or f"{runner.timestamp}.py")
    path = Path(runner.work_dir, f"{source.stem}.py")
    if path.exists():
        is_input = source.exists() and source.samefile(path)
        if is_input or not path.read_bytes().startswith(RUN_CONFIG_HEADER.encode()):
            return
    with replacing(path) as partial:
        partial.write_text(RUN_CONFIG_HEADER + runner.cfg.pretty_text, "utf-8")


def _scheduler_states(schedulers: Any) -> Any:
    if isinstance(schedulers, dict):
        return {name: _scheduler_states(own) for name, own in schedulers.items()}
    return None if schedulers is None else [scheduler.state_dict() for scheduler in schedulers]
