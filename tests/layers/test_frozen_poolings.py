import math

import numpy as np
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from mmtex.layers import RADAMPooling


def test_radam_is_the_sum_of_least_squares_decoders():
    maps = [torch.rand(1, width, side, side) for width, side in ((4, 8), (4, 4), (8, 3), (8, 2))]
    units = [F.interpolate(F.normalize(x, dim=(2, 3)), (3, 3), mode="bilinear") for x in maps]
    stack = torch.cat(units, 1)[0].double().numpy()
    for channel, row, column in np.ndindex(stack.shape):
        place, number = (column, channel) if channel < 12 else (row, channel - 12)
        wave = math.cos if number % 2 else math.sin
        stack[channel, row, column] += wave(place / 10000 ** (number // 2 * 2 / 12))
    pixels, layer = stack.reshape(24, -1).T, RADAMPooling([4, 4, 8, 8])
    hidden = 1 / (1 + np.exp(-pixels @ layer.encoders.double().numpy().T))
    expected = sum(np.linalg.lstsq(h[:, None], pixels, rcond=None)[0] for h in hidden.T)
    assert_close(layer(maps), torch.from_numpy(expected).float())
