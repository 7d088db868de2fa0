"""What a run says on the console when it starts."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from mmengine.runner import EpochBasedTrainLoop, Runner
from torch.nn.modules.batchnorm import _BatchNorm

from mmtex.datasets.wrappers import data_roots, split_count, split_number
from mmtex.engine.precision import training_dtype
from mmtex.layers.sync_batch_norm import SyncBatchNorm
from mmtex.progress import quiet_loggers
from mmtex.wording import counted

_CHATTER = ('"FileClient" will be', '"HardDiskBackend" is', "The prefix is not set", "Exp name:")


def is_news(record: logging.LogRecord) -> bool:
    """A logging filter against upstream's remarks that no user can act on."""
    return not str(record.msg).startswith(_CHATTER)


@contextmanager
def file_only(logger: logging.Logger) -> Iterator[None]:
    """Send all but errors to the log file alone."""
    with quiet_loggers(*(x for x in logger.handlers if not isinstance(x, logging.FileHandler))):
        yield


def device_summary(runner: Runner) -> str:
    device = runner.device.type
    if device == "cuda":
        device = torch.cuda.get_device_name(runner.device)
    elif device == "cpu":
        device = f"CPU with {torch.get_num_threads()} threads"
    return f"{device}, {counted(runner.world_size, 'process')}"


def training_summary(runner: Runner, batch: str) -> dict[str, str]:
    wrapper, loader = runner.optim_wrapper, runner.train_dataloader
    precision = str(training_dtype(wrapper)).removeprefix("torch.")
    rates = sorted({group.get("initial_lr", group["lr"]) for group in wrapper.param_groups})
    length = counted(runner.max_iters, "step")
    if isinstance(runner.train_loop, EpochBasedTrainLoop):
        length += f" in {counted(runner.max_epochs, 'epoch')}"
    norms = [x for x in runner.model.train().modules() if isinstance(x, _BatchNorm) and x.training]
    if norms:
        sharing = runner.world_size if any(isinstance(x, SyncBatchNorm) for x in norms) else 1
        batch += f"; batch norm sees {(loader.batch_size or 1) * sharing}"
    return {
        "device": f"{device_summary(runner)}, {precision}",
        "data": data_summary(loader.dataset),
        "batch": batch,
        "learning rate": " to ".join(f"{rate:.3g}" for rate in sorted({rates[0], rates[-1]})),
        "length": length,
    }


def data_summary(dataset: Any, whole_paths: bool = True) -> str:
    metainfo, summary = getattr(dataset, "metainfo", {}), counted(len(dataset), "image")
    if metainfo.get("classes"):
        summary += f" of {counted(len(metainfo['classes']), 'class')}"
    if roots := data_roots(dataset):
        folders = roots if whole_paths else [Path(root).resolve().name for root in roots]
        summary += f" in {' and '.join(folders)}"
    if split_count(dataset) > 1:
        summary += f", split {split_number(dataset)} of {split_count(dataset)}"
    if metainfo.get("caveat"):
        summary += f"; {metainfo['caveat']}"
    return summary


def announce(runner: Runner, title: str, facts: dict[str, str]) -> None:
    lines = [title]
    for name, fact in {**facts, "logs": runner.log_dir}.items():
        lines.append(f"  {name:<14} {fact}".replace("\n", "\n" + " " * 17))
    runner.logger.info("\n".join(lines))
