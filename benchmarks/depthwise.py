"""Backbones with `depthwise_convolution` against torch's own, forward plus backward in bfloat16"""

import copy
from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor, nn

from benchmarks.measuring import time_in_turns
from benchmarks.tables import Ratio, Row
from mmtex.engine.acceleration import quicken_depthwise_gradients
from mmtex.models.timm_backbone import TimmBackbone

CASES = (("convnext_tiny", 4, 256), ("convnext_tiny", 1, 640), ("efficientnet_b0", 16, 224))


def step(backbone: nn.Module, images: Tensor) -> None:
    backbone.zero_grad()
    with torch.autocast("cpu", torch.bfloat16):
        maps = backbone(images)
    maps[-1].float().square().mean().backward()


def rows(device: torch.device) -> Iterator[Row]:
    if device.type != "cpu":
        yield {"Not measured": "a GPU keeps torch's own convolution"}
        return
    for name, batch, side in CASES:
        stock = TimmBackbone(name, init_cfg=None)
        quicken_depthwise_gradients(quickened := copy.deepcopy(stock))
        images = torch.randn(batch, 3, side, side)
        ours, theirs = time_in_turns([partial(step, x, images) for x in (quickened, stock)], device)
        yield {
            "Backbone": name,
            "Input": f"{batch} at {side}",
            "mmtex": ours,
            "torch": theirs,
            "Times faster": Ratio(theirs.median / ours.median, at_least=1),
        }
