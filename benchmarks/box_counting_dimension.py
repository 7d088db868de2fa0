"""`box_counting_dimension` against its literal form: 16 channels, 5 maps"""

from collections.abc import Iterator

import torch

from benchmarks.ops import compare
from benchmarks.tables import Row
from mmtex.ops import box_counting_dimension, literal


def rows(device: torch.device) -> Iterator[Row]:
    for batch, side, speedups in ((1, 56, None), (8, 56, (60, 20)), (1, 112, None)):
        stack = torch.randn(batch, 16, 5, side, side, device=device)
        forms = box_counting_dimension, literal.box_counting_dimension
        yield compare(f"{batch} of {side} x {side}", *forms, [stack], speedups)
