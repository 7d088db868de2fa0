import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from mmtex.layers import DetailRefiner

PARTS = [{}, dict(gate=False), dict(detail=False, kernel_size=5)]


@pytest.mark.parametrize("parts", PARTS, ids=str)
@pytest.mark.parametrize("align_corners", [False, True])
@pytest.mark.parametrize(
    "coarse, full, factor", [((4, 6), (32, 48), 3), ((5, 1), (67, 9), 7), ((3, 2), (11, 5), 5)]
)
def test_a_new_one_changes_no_logit_at_the_images_size(parts, align_corners, coarse, full, factor):
    refiner = DetailRefiner(3, 5, 4, factor, align_corners=align_corners, **parts).double()
    shapes = (3, *coarse), (5, *coarse), (4, 7, 9), (3, *full)
    given = [torch.randn(2, *shape, dtype=torch.float64) for shape in shapes]
    found, expected = (
        F.interpolate(x, full, mode="bilinear", align_corners=align_corners)
        for x in (refiner(*given), given[0])
    )
    assert_close(found, expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("parts", PARTS, ids=str)
def test_it_learns_edges_that_the_coarse_logits_cannot_draw(parts):
    noise = F.interpolate(torch.randn(4, 1, 8, 8), 36, mode="bicubic")
    truth = (noise > 0).float()
    logits = F.avg_pool2d(truth, 6) * 8 - 4
    given = logits, logits, torch.zeros(4, 1, 9, 9), (2 * truth - 1).expand(-1, 3, -1, -1)
    refiner = DetailRefiner(1, 1, 1, channels=8, **parts)
    optimiser, errors = torch.optim.Adam(refiner.parameters(), 0.03), []
    for _ in range(50):
        out = F.interpolate(refiner(*given), 36, mode="bilinear")
        errors.append(((out > 0) != truth).float().mean())
        optimiser.zero_grad()
        F.binary_cross_entropy_with_logits(out, truth).backward()
        optimiser.step()
    assert errors[-1] < errors[0] / 2


def test_an_even_factor_is_refused():
    with pytest.raises(ValueError, match="factor must be odd"):
        DetailRefiner(2, 4, 4, factor=4)
