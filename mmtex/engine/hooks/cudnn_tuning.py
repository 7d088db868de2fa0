"""Keeping cuDNN's tuning to training, where the size is fixed."""

from typing import Any

import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner


class FixedSizeTuningHook(Hook):
    """Turns ``cudnn_benchmark`` off for scoring, where it would tune each new image size afresh."""

    def before_val_epoch(self, runner: Runner) -> None:
        self._was_tuning, torch.backends.cudnn.benchmark = torch.backends.cudnn.benchmark, False

    def after_val_epoch(self, runner: Runner, **_: Any) -> None:
        torch.backends.cudnn.benchmark = self._was_tuning

    before_test_epoch, after_test_epoch = before_val_epoch, after_val_epoch
