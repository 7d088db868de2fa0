from functools import partial

import pytest
import torch
import torch.nn.functional as F
from comparing import LAYOUTS, SIZES, assert_matches_literal

from mmtex.ops.window_mean import window_mean


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("window", [1, 3, 7])
@pytest.mark.parametrize("layout", ["contiguous", "channels_last"])
def test_it_equals_torchs_padded_pooling_on_the_cpu(device, size, window, layout):
    def pooled(x):
        return F.avg_pool2d(x.contiguous(), window, 1, window // 2, count_include_pad=False)

    maps = LAYOUTS[layout](torch.randn(2, 3, *size))
    assert_matches_literal(partial(window_mean, size=window), pooled, [maps], device)
