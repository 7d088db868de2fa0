"""What is watched at each training step: the loss, and signals to stop."""

import math
import signal
import threading
from typing import Any

import torch
from mmengine import dist, hooks

from mmtex.engine.checkpoint_hook import CheckpointHook
from mmtex.engine.precision import divergence_advice
from mmtex.engine.transfers import Download
from mmtex.errors import Stopped, UserError

# Steps from one look at the losses to the next on a GPU, if the log does not look sooner.
LONGEST_UNREAD = 100
# Steps from one poll of the ranks for a stop signal to the next, on GPUs.
POLL_INTERVAL = 5
# float16 overflows until its scaler has come down from 2 ** 16, and now and then afterwards.
SCALER_PATIENCE = 50


def _reading_stalls(runner: Any) -> bool:
    """To read a GPU's result the host must wait, and the GPU's queue of work then runs dry."""
    return runner.device.type != "cpu"


class FiniteLossHook(hooks.RuntimeInfoHook):
    """Records each step's losses for the logs, as upstream does, and stops if one is not finite."""

    def __init__(self) -> None:
        self._unread: list[tuple[int, dict[str, Any]]] = []
        self._failures = 0

    def after_train_iter(
        self, runner: Any, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        values = {k: v.detach() if torch.is_tensor(v) else v for k, v in (outputs or {}).items()}
        self._unread.append((runner.iter + 1, values))
        loggers = [hook for hook in runner.hooks if isinstance(hook, hooks.LoggerHook)]
        if (
            not _reading_stalls(runner)
            or len(self._unread) >= LONGEST_UNREAD
            or self.is_last_train_iter(runner)
            or self.end_of_epoch(runner.train_dataloader, batch_idx)
            or any(self.every_n_inner_iters(batch_idx, logger.interval) for logger in loggers)
        ):
            self._read(runner)

    def _read(self, runner: Any) -> None:
        unread, self._unread = self._unread, []
        broken = torch.tensor([float(not math.isfinite(v.get("loss", 0))) for _, v in unread])
        dist.all_reduce(broken, "max")  # So that every rank stops, at the same step.
        patience = SCALER_PATIENCE if hasattr(runner.optim_wrapper, "loss_scaler") else 0
        for (step, values), is_broken in zip(unread, broken.tolist(), strict=True):
            self._failures = self._failures + 1 if is_broken else 0
            if self._failures > patience:
                raise UserError(
                    f"The loss is not finite at step {step}. Training has stopped, and the "
                    f"checkpoints in {runner.work_dir} are from before it. "
                    + divergence_advice(runner.optim_wrapper)
                )
            super().after_train_iter(runner, step - 1, outputs=values)


class StopSignalHook(hooks.Hook):
    """On Ctrl-C or SIGTERM, finishes the step, saves and leaves. A second Ctrl-C does not wait."""

    priority = "LOWEST"  # After the schedulers have stepped.

    def __init__(self) -> None:
        self._received = 0
        self._previous: dict[int, Any] = {}
        self._updates = 0
        self._poll: Download | None = None

    def before_train(self, runner: Any) -> None:
        if threading.current_thread() is threading.main_thread():
            # torchrun repeats a Ctrl-C that its ranks may have had already.
            self._impatient = not runner.distributed
            for number in (signal.SIGINT, signal.SIGTERM):
                self._previous[number] = signal.signal(number, self._note)

    def release(self) -> None:
        while self._previous:
            signal.signal(*self._previous.popitem())

    def after_train_iter(self, runner: Any, batch_idx: int, **_: Any) -> None:
        if not getattr(runner.optim_wrapper, "should_update", lambda: True)():
            return  # Gradients that are still accumulating would be lost.
        if agreed := self._agreed_signal(runner) if runner.distributed else self._received:
            self._leave(runner, agreed, runner.iter + 1)

    def _agreed_signal(self, runner: Any) -> int:
        """The signal that any rank has had. On GPUs a poll is read when the next is taken."""
        self._updates += 1
        if _reading_stalls(runner) and self._updates % POLL_INTERVAL:
            return 0
        received = torch.full((), self._received, device=runner.device)
        dist.all_reduce(received, "max")
        earlier, self._poll = self._poll, Download(received)
        due = earlier if _reading_stalls(runner) else self._poll
        return due.read() if due else 0

    def after_val_iter(self, runner: Any, batch_idx: int, **_: Any) -> None:
        if self._received:
            self._leave(runner, self._received, runner.iter)

    def _note(self, number: int, frame: Any) -> None:
        if self._received and self._impatient and number == signal.SIGINT:
            raise KeyboardInterrupt
        self._received = number
        if hasattr(signal, "SIGCHLD"):  # Or torch aborts the step when a data worker is signalled.
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)

    def _leave(self, runner: Any, number: int, steps: int) -> None:
        savers = [hook for hook in runner.hooks if isinstance(hook, CheckpointHook)]
        saved = "".join(f" Saved {hook.save_now(runner, steps)}." for hook in savers)
        raise Stopped(number, f"Stopped after step {steps}.{saved} Continue with --resume.")
