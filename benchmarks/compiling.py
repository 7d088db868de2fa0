"""`compile=True`, which takes minutes to start"""

from collections.abc import Iterator

import torch

from benchmarks.segmenters import Comparison, compare, with_our_settings
from benchmarks.tables import Row
from mmtex.apis import load_config


def rows(device: torch.device) -> Iterator[Row]:
    if device.type != "cuda":
        yield {"Not measured": "compiling is for GPUs"}
        return
    eager = load_config("pspnet_r50_dsr_ade20k")
    compiled = load_config(eager, cfg_options={"compile": True})
    pairs = [
        Comparison("PSPNet+DSR, against itself uncompiled", eager, compiled),
        Comparison("PSPNet, both compiled", with_our_settings("pspnet", compile=True), compiled),
    ]
    yield from compare(pairs, device)
