"""What mmtex's runner adds to each step of mmengine's, with a model that costs nothing"""

import logging
import time
from collections.abc import Iterator
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from mmengine import runner as upstream
from mmengine.hooks import Hook
from mmengine.model import BaseModel

from benchmarks.measuring import Timing
from benchmarks.running import started, time_steps
from benchmarks.tables import Ratio, Row
from mmtex.apis import load_config
from mmtex.engine import Runner

BATCH, STEPS = 8, 500


class Idle(BaseModel):
    def __init__(self) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(()))

    def forward(self, **_: Any) -> dict[str, torch.Tensor]:
        return {"loss": self.weight.square()}


class Clock(Hook):
    def __init__(self) -> None:
        self.ticks: list[float] = []

    def before_train_iter(self, runner: Any, **_: Any) -> None:
        self.ticks.append(time.perf_counter())


def idle_step(kind: type) -> Timing:
    with TemporaryDirectory() as folder:
        kind(
            model=Idle(),
            work_dir=folder,
            train_dataloader=torch.utils.data.DataLoader([{"x": 0}] * BATCH * STEPS, BATCH),
            optim_wrapper={"optimizer": {"type": "SGD", "lr": 0.1}},
            train_cfg={"by_epoch": True, "max_epochs": 1},
            custom_hooks=[clock := Clock()],
            log_level=logging.ERROR,
        ).train()
    return Timing(*np.quantile(np.diff(clock.ticks), [0.25, 0.5, 0.75]))


def rows(device: torch.device) -> Iterator[Row]:
    theirs, ours = map(idle_step, (upstream.Runner, Runner))
    with started([load_config("pspnet_tiny_dsr_mosaics")], device) as runners:
        (step,) = time_steps(runners, rounds=11)
    yield {
        "mmtex": ours,
        "mmengine": theirs,
        "A step of the quick start": step,
        "Added, as % of that": Ratio(100 * (ours.median - theirs.median) / step.median, at_most=2),
    }
