"""Saving and leaving when a signal asks for it."""

import signal
import threading
from typing import Any

import torch
from mmengine import dist, hooks
from mmengine.runner import Runner

from mmtex.engine import transfers
from mmtex.engine.hooks.checkpoint import CheckpointHook
from mmtex.engine.transfers import Download
from mmtex.errors import Stopped

# Steps from one poll of the ranks for a stop signal to the next, on GPUs.
POLL_INTERVAL = 5


class StopSignalHook(hooks.Hook):
    """On Ctrl-C or SIGTERM, finishes the step, saves and leaves. A second Ctrl-C does not wait."""

    priority = "LOWEST"  # After the schedulers have stepped.

    def __init__(self) -> None:
        self._received = 0
        self._previous: dict[int, Any] = {}
        self._updates = 0
        self._poll: Download | None = None

    def before_train(self, runner: Runner) -> None:
        if threading.current_thread() is threading.main_thread():
            # torchrun repeats a Ctrl-C that its ranks may have had already.
            self._impatient = not runner.distributed
            for number in (signal.SIGINT, signal.SIGTERM):
                self._previous[number] = signal.signal(number, self._note)

    def release(self) -> None:
        while self._previous:
            signal.signal(*self._previous.popitem())

    def after_train_iter(self, runner: Runner, batch_idx: int, **_: Any) -> None:
        if not getattr(runner.optim_wrapper, "should_update", lambda: True)():
            return  # Gradients that are still accumulating would be lost.
        if agreed := self._agreed_signal(runner) if runner.distributed else self._received:
            self._leave(runner, agreed, runner.iter + 1)

    def _agreed_signal(self, runner: Runner) -> int:
        """The signal that any rank has had. On GPUs a poll is read when the next is taken."""
        self._updates += 1
        if transfers.reading_stalls(runner.device) and self._updates % POLL_INTERVAL:
            return 0
        received = torch.full((), self._received, device=runner.device)
        dist.all_reduce(received, "max")
        earlier, self._poll = self._poll, Download(received)
        due = earlier if transfers.reading_stalls(runner.device) else self._poll
        return due.read() if due else 0

    def after_val_iter(self, runner: Runner, batch_idx: int, **_: Any) -> None:
        if self._received:
            self._leave(runner, self._received, runner.iter)

    def _note(self, number: int, frame: Any) -> None:
        if self._received and self._impatient and number == signal.SIGINT:
            raise KeyboardInterrupt
        self._received = number
        if hasattr(signal, "SIGCHLD"):  # Or torch aborts the step when a data worker is signalled.
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)

    def _leave(self, runner: Runner, number: int, steps: int) -> None:
        savers = [hook for hook in runner.hooks if isinstance(hook, CheckpointHook)]
        saved = "".join(f" Saved {hook.save_now(runner, steps)}." for hook in savers)
        advice = " Continue with --resume." if savers else ""
        raise Stopped(number, f"Stopped after step {steps}.{saved}{advice}")
