"""The refiner's cost on `pspnet_r50_ade20k`, through the runner, on 512 x 512 crops"""

from collections.abc import Iterator

import torch

from benchmarks.segmenters import Comparison, compare
from benchmarks.tables import Row
from mmtex.apis import load_config


def rows(device: torch.device) -> Iterator[Row]:
    configs = (load_config(name) for name in ("pspnet_r50_ade20k", "pspnet_r50_refiner_ade20k"))
    return compare([Comparison("With the refiner", *configs, (0.893, None, 1.15))], device)
