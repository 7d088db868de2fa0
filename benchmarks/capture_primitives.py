"""`capture_primitives` against its literal form: 256 channels, 32 gates, 8 directions"""

from collections.abc import Iterator

import torch

from benchmarks.ops import compare, map_sizes
from benchmarks.tables import Row
from mmtex.ops import capture_primitives, literal


def rows(device: torch.device) -> Iterator[Row]:
    for batch, height, width in map_sizes(device):
        maps = [torch.randn(batch, size, height, width, device=device) for size in (32, 32, 256)]
        inputs = [*maps, torch.randn(8, 32, 3, 3, device=device)]
        targets = ((3, 20), 0.2) if height == 64 else ()
        label = f"{batch} of {height} x {width}"
        yield compare(label, capture_primitives, literal.capture_primitives, inputs, *targets)
