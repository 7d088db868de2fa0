"""Logging the losses, and stopping when one is not finite."""

import math
from typing import Any

import torch
from mmengine import dist, hooks
from mmengine.optim import AmpOptimWrapper
from mmengine.runner import Runner

from mmtex.engine import transfers
from mmtex.engine.precision import divergence_advice
from mmtex.errors import UserError

# Steps from one look at the losses to the next on a GPU, if the log does not look sooner.
LONGEST_UNREAD = 100
# float16 overflows until its scaler has come down from 2 ** 16, and now and then afterwards.
SCALER_PATIENCE = 50


class FiniteLossHook(hooks.RuntimeInfoHook):
    """Records each step's losses for the logs, as upstream does, and stops if one is not finite."""

    def __init__(self) -> None:
        self._unread: list[tuple[int, dict[str, Any]]] = []
        self._failures = 0

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        values = {k: v.detach() if torch.is_tensor(v) else v for k, v in (outputs or {}).items()}
        self._unread.append((runner.iter + 1, values))
        loggers = [hook for hook in runner.hooks if isinstance(hook, hooks.LoggerHook)]
        if (
            not transfers.reading_stalls(runner.device)
            or len(self._unread) >= LONGEST_UNREAD
            or self.is_last_train_iter(runner)
            or self.end_of_epoch(runner.train_dataloader, batch_idx)
            or any(self.every_n_inner_iters(batch_idx, logger.interval) for logger in loggers)
        ):
            self._read(runner)

    def _read(self, runner: Runner) -> None:
        unread, self._unread = self._unread, []
        broken = torch.tensor([float(not math.isfinite(v.get("loss", 0))) for _, v in unread])
        dist.all_reduce(broken, "max")  # So that every rank stops, at the same step.
        patience = SCALER_PATIENCE if isinstance(runner.optim_wrapper, AmpOptimWrapper) else 0
        for (step, values), is_broken in zip(unread, broken.tolist(), strict=True):
            self._failures = self._failures + 1 if is_broken else 0
            if self._failures > patience:
                raise UserError(
                    f"The loss is not finite at step {step}. Training has stopped, and the "
                    f"checkpoints in {runner.work_dir} are from before it. "
                    + divergence_advice(runner.optim_wrapper)
                )
            super().after_train_iter(runner, step - 1, outputs=values)
