"""The oracle itself, against the equations worked one pixel at a time."""

from itertools import product

import pytest
import torch
from torch.testing import assert_close

from mmtex.ops import literal


def test_capture_primitives():
    query, key, value, bias = map(torch.randn, [(2, 3, 4), (2, 3, 4), (4, 3, 4), (2, 2, 3, 3)])
    expected = torch.zeros(2, 4, 3, 4)
    for d, c, y, x, v, u in product(*map(range, (2, 4, 3, 4, 3, 3))):
        if 0 <= (row := y + v - 1) < 3 and 0 <= (column := x + u - 1) < 4:
            distance = key[c // 2, row, column] + bias[d, c // 2, v, u] - query[c // 2, y, x]
            expected[d, c, y, x] += torch.sigmoid(-(distance**2)) * value[c, row, column] / 9
    assert_close(literal.capture_primitives(query[None], key[None], value[None], bias)[0], expected)


@pytest.mark.parametrize("two_way", [True, False])
@pytest.mark.parametrize("kernel_size", [3, None])
def test_dependence(kernel_size, two_way):
    query, key, value = torch.randn(3, 1, 2, 3, 4)
    found = literal.dependence(query, key, value, kernel_size, two_way, sharpness=5.0)
    radius = 1 if kernel_size else 9
    for y, x in product(range(3), range(4)):
        rows, columns = (slice(max(at - radius, 0), at + radius + 1) for at in (y, x))
        q, k, v = (maps[0, :, rows, columns].flatten(1).T for maps in (query, key, value))
        r = torch.stack([(k @ q_i).exp() / (k @ q_i).exp().sum() for q_i in q])
        w = (5 * r).exp() / ((5 * r).exp() + (5 * r.T).exp()) if two_way else r
        assert_close(found[0, :, y, x], (w @ v).mean(0))
