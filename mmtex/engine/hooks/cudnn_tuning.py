"""Keeping cuDNN's tuning to training, where the size is fixed."""

from typing import Any

import torch
from mmengine.hooks import Hook


class FixedSizeTuningHook(Hook):
    """Turns ``cudnn_benchmark`` off for scoring, where it would tune each new image size afresh."""

    def before_val_epoch(self, runner: Any) -> None:
        self._was_tuning, torch.backends.cudnn.benchmark = torch.backends.cudnn.benchmark, False

    def after_val_epoch(self, runner: Any, **_: Any) -> None:
        torch.backends.cudnn.benchmark = self._was_tuning

    before_test_epoch, after_test_epoch = before_val_epoch, after_val_epoch
