"""The U-Net of `few_masks` at four times its steps: mIoU, and seconds to fit"""

from collections.abc import Iterator
from functools import partial

import torch

from benchmarks.few_masks import measure, table, with_unet
from benchmarks.tables import Row


def rows(device: torch.device) -> Iterator[Row]:
    method = partial(with_unet, device=device, steps=1200)
    return table({"U-Net, 1200 steps": partial(measure, method)}, {})
