"""Runners that train in processes of their own, and take turns when they are told to.

The allocator's setting and the peak memory belong to a whole process, so no two sides share one.
"""

import multiprocessing
import os
import resource
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection
from tempfile import TemporaryDirectory
from typing import Any

import torch
from mmengine.config import Config
from mmengine.hooks import Hook
from mmengine.registry import RUNNERS
from mmengine.runner import Runner

from benchmarks.measuring import Timing, time_in_turns
from mmtex.cli.allocator import keep_freed_memory

WARM_UP = 3  # Turns, in which kernels are compiled and tuned and the heap grows.


class RunnerProcess:
    """Steps include the loader, the upload and the hooks. Predictions are those of validation."""

    def __init__(self, cfg: Config, device: torch.device, work_dir: str) -> None:
        # A GPU works through a queue, so it is timed over several steps at once.
        self.steps_a_turn = 1 if device.type == "cpu" else 5
        context = multiprocessing.get_context("spawn")
        self._orders, theirs = context.Pipe()
        settings = cfg.to_dict() | {"work_dir": work_dir, "log_level": "ERROR"}
        arguments = settings, device, theirs, self.steps_a_turn
        self._process = context.Process(target=_serve, args=arguments)
        self._process.start()
        theirs.close()

    def ask(self, order: str) -> int:
        """Have it ``train`` for a turn, ``validate`` or ``stop``. Returns its peak memory."""
        self._orders.send(order)
        return self._orders.recv()

    def close(self) -> None:
        if self._process.is_alive():
            self._orders.send("stop")
        self._process.join()


@contextmanager
def started(configs: Sequence[Config], device: torch.device) -> Iterator[list[RunnerProcess]]:
    with ExitStack() as stack:
        runners = []
        for cfg in configs:
            runners.append(RunnerProcess(cfg, device, stack.enter_context(TemporaryDirectory())))
            stack.callback(runners[-1].close)
        for runner in runners:
            for _ in range(WARM_UP - 1):
                runner.ask("train")
        yield runners


def time_steps(runners: Sequence[RunnerProcess], rounds: int) -> list[Timing]:
    turns = _time(runners, "train", rounds)
    return [turn / runner.steps_a_turn for turn, runner in zip(turns, runners, strict=True)]


def time_predictions(runners: Sequence[RunnerProcess], rounds: int, batches: int) -> list[Timing]:
    return [turn / batches for turn in _time(runners, "validate", rounds)]


def _time(runners: Sequence[RunnerProcess], order: str, rounds: int) -> list[Timing]:
    works = [lambda runner=runner: runner.ask(order) for runner in runners]
    return time_in_turns(works, torch.device("cpu"), rounds=rounds)


class _TakeTurns(Hook):
    priority = "LOWEST"

    def __init__(self, orders: Connection, steps: int, device: torch.device) -> None:
        self.orders, self.steps, self.device = orders, steps, device

    def before_train(self, runner: Any) -> None:
        self._obey(runner)

    def after_train_iter(self, runner: Any, **_: Any) -> None:
        if (runner.iter + 1) % self.steps == 0:
            self._answer()
            self._obey(runner)

    def _obey(self, runner: Any) -> None:
        while (order := self.orders.recv()) == "validate":
            runner.val_loop.run()
            self._answer()
        if order == "stop":
            raise SystemExit
        runner.model.train()

    def _answer(self) -> None:
        if self.device.type == "cuda":
            torch.cuda.synchronize()
            self.orders.send(torch.cuda.max_memory_allocated())
            torch.cuda.reset_peak_memory_stats()  # Or cuDNN's trials would count.
        else:
            self.orders.send(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)


def _serve(settings: dict[str, Any], device: torch.device, orders: Connection, steps: int) -> None:
    warnings.simplefilter("ignore")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    if device.type == "cpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        settings["device"] = "cpu"
    cfg = Config(settings)
    cfg.model.pop("pretrained", None)
    cfg.model.backbone.init_cfg = cfg.default_hooks.checkpoint = cfg.recipe = None
    cfg.optim_wrapper.optimizer.lr = 1e-6  # So that no random weight drifts to a denormal.
    cfg.data_check = False
    is_ours = cfg.get("runner_type") == "mmtex.Runner"
    if is_ours:
        keep_freed_memory()  # As mmtex's commands do.
    runner = RUNNERS.build(cfg) if is_ours else Runner.from_cfg(cfg)
    runner.register_hook(_TakeTurns(orders, steps, device))
    runner.train()
