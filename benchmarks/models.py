"""Building a config's model with its optimiser, and stepping it as the runner does."""

import copy
import warnings
from dataclasses import dataclass
from typing import Any

import torch
from mmengine.config import Config
from mmengine.model import revert_sync_batchnorm
from mmengine.optim import build_optim_wrapper
from mmengine.registry import MODELS, DefaultScope
from torch.utils.flop_counter import FlopCounterMode

from mmtex.engine import acceleration

warnings.filterwarnings("ignore", module="mm(cv|engine|seg|pretrain)")


@dataclass
class Trainee:
    """A randomly initialised model, and one batch that it is given again and again."""

    cfg: Config
    batch: dict[str, Any]
    device: torch.device

    def __post_init__(self) -> None:
        with DefaultScope.overwrite_default_scope(self.cfg.default_scope):
            model = revert_sync_batchnorm(MODELS.build(self.cfg.model)).to(self.device)
            acceleration.accelerate_training(self.cfg)
            self.model = acceleration.accelerate_model(model, self.cfg)
            if self.cfg.get("compile"):
                acceleration.compile_for_training(self.model)
            self.cfg.optim_wrapper.optimizer.lr = 1e-6  # So that no weight drifts to a denormal.
            self.optimiser = build_optim_wrapper(self.model, self.cfg.optim_wrapper)

    def step(self) -> None:
        self.model.train()
        self.model.train_step(copy.deepcopy(self.batch), self.optimiser)

    @torch.no_grad()
    def predict(self) -> None:
        self.model.eval()
        with torch.autocast("cuda", enabled=self.device.type == "cuda"):
            self.model.test_step(copy.deepcopy(self.batch))

    @torch.no_grad()
    def multiply_adds(self) -> float:
        """In convolutions and linear layers, for one image: what papers call FLOPs."""
        self.model.eval()
        inputs = self.model.data_preprocessor(copy.deepcopy(self.batch))["inputs"]
        with FlopCounterMode(display=False) as counter:
            self.model(inputs[:1])
        return counter.get_total_flops() / 2
