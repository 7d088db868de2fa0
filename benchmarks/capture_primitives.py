"""`capture_primitives` against its literal form: 256 channels, 32 gates, 8 directions"""

from collections.abc import Iterator

import torch

from benchmarks.ops import MAPS, compare
from benchmarks.tables import Row
from mmtex.ops import capture_primitives, literal


def rows(device: torch.device) -> Iterator[Row]:
    for batch, height, width in MAPS:
        maps = [torch.randn(batch, size, height, width, device=device) for size in (32, 32, 256)]
        inputs = [*maps, torch.randn(8, 32, 3, 3, device=device)]
        targets = (3, 0.2) if height == 64 else (1, None)
        label = f"{batch} of {height} x {width}"
        yield compare(label, capture_primitives, literal.capture_primitives, inputs, *targets)
