"""`dependence` against its literal form: 512 channels, 64 queries, window 7"""

from collections.abc import Iterator

import torch

from benchmarks.ops import compare, map_sizes
from benchmarks.tables import Row
from mmtex.ops import dependence, literal


def rows(device: torch.device) -> Iterator[Row]:
    for batch, height, width in map_sizes(device):
        query, key, value = (
            torch.randn(batch, channels, height, width, device=device) for channels in (64, 64, 512)
        )
        targets = ((25, 20), 0.1) if height == 64 else ()
        label = f"{batch} of {height} x {width}"
        yield compare(label, dependence, literal.dependence, [query / 8, key, value], *targets)
