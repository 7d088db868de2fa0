"""`gated_upsample` against its literal form: 8 key channels, three times larger, window 3"""

from collections.abc import Iterator

import torch

from benchmarks.ops import compare
from benchmarks.tables import Row
from mmtex.ops import gated_upsample, literal


def rows(device: torch.device) -> Iterator[Row]:
    for batch, classes, height, width in (2, 150, 64, 64), (1, 19, 97, 97), (6, 4, 20, 20):
        query = torch.randn(batch, 8, 3 * height, 3 * width, device=device)
        key, value = (torch.randn(batch, n, height, width, device=device) for n in (8, classes))
        maps = [x.contiguous(memory_format=torch.channels_last) for x in (query, key, value)]
        inputs = [*maps, torch.randn(3, 3, 3, 3, device=device)]
        label = f"{batch} of {height} x {width}, {classes} classes"
        targets = (5, 5) if classes == 150 else None
        yield compare(label, gated_upsample, literal.gated_upsample, inputs, targets)
