import pytest
import torch
import torch.nn.functional as F
from comparing import autocast, outputs_and_gradients
from mmseg.models.utils import Encoding as StockEncoding
from torch.testing import assert_close

from mmtex import layers


def levels():
    return [torch.randn(2, 4, 9, 7), torch.randn(2, 8, 5, 4), torch.randn(2, 16, 3, 2)]


def test_the_feature_pool_is_upsampling_concatenation_and_a_convolution():
    pool, maps = layers.FeaturePool([4, 8, 16], 5), levels()
    upsampled = [F.interpolate(x, (9, 7), mode="bilinear") for x in maps]
    assert_close(pool(maps), pool.conv(torch.cat(upsampled, 1)))


@pytest.mark.parametrize("feature_pool", [True, False])
@pytest.mark.parametrize("spatial_order", [True, False])
def test_dsr_pooling_adds_its_branches(feature_pool, spatial_order):
    pooling, maps = layers.DSRPooling([4, 8, 16], feature_pool, spatial_order), levels()
    torch.nn.init.normal_(pooling.eval().dsr.expand.norm.weight)
    structure = pooling.dsr(pooling.pool(maps) if feature_pool else maps[2])
    assert_close(pooling(maps), structure.mean((2, 3)) + spatial_order * maps[2].mean((2, 3)))


def test_encoding_equals_mmsegs():
    ours, stock = layers.Encoding(6, 4).double(), StockEncoding(6, 4).double()
    ours.load_state_dict(stock.state_dict())
    x = torch.randn(2, 6, 5, 3).double()
    assert_close(*(outputs_and_gradients(layer, [x]) for layer in (ours, stock)))
    assert_close(
        *(torch.autograd.grad(f(x).sin().sum(), list(f.parameters())) for f in (ours, stock))
    )


def test_encoding_does_not_overflow_in_float16(device):
    layer, x = layers.Encoding(64, 4).to(device), (50 * torch.rand(1, 64, 9, 9)).half().to(device)
    with autocast(device, torch.float16):
        found = layer(x)
    assert_close(found, layer(x.float()))


def test_bilinear_pooling_is_the_normalised_signed_root_of_the_second_moments():
    x = torch.randn(2, 3, 4, 5).double() * 10
    moments = torch.einsum("bihw,bjhw->bij", x, x).flatten(1) / 20
    expected = 16 * F.normalize(moments.sign() * moments.abs().sqrt())
    assert_close(layers.BilinearPooling(3)(x), expected, rtol=1e-4, atol=0)


def test_deep_ten_and_dep_equal_their_descriptions():
    x = torch.randn(4, 8, 3, 3)
    ten, dep = layers.DeepTENPooling(8), layers.DEPPooling(8)
    assert_close(ten(x), 16 * F.normalize(ten.encode(ten.reduce(x)).view(4, 32 * 128)))
    texture = dep.texture(16 * F.normalize(dep.encode(x).view(4, 8 * 8)))
    outer = torch.einsum("bi,bj->bij", dep.average(x.mean((2, 3))), texture).reshape(4, 64 * 64)
    assert_close(dep(x), 16 * F.normalize(dep.mix(16 * F.normalize(outer))))


def test_histnet_counts_each_quarter():
    pooling, x = layers.HistNetPooling(32).eval(), torch.zeros(1, 32, 4, 4)
    torch.nn.init.constant_(pooling.reduce.weight, 1 / 32)
    x[..., :2, :2] = 10  # Far past the highest centre, in the first quarter alone.
    counts = pooling(x)[0, 32:].view(2, 4, 4)  # Channel, bin and quarter.
    assert_close(counts.sum(1), torch.ones(2, 4))
    assert (counts[:, 3, 0] > 0.99).all() and (counts[:, 3, 1:] < 0.1).all()


@pytest.mark.parametrize("name", ["Bilinear", "DeepTEN", "DEP", "HistNet"])
def test_a_black_map_gives_finite_gradients(name):
    pooling = getattr(layers, f"{name}Pooling")(16)
    out, grad = outputs_and_gradients(pooling, [torch.zeros(2, 16, 3, 3)])
    assert out.shape == (2, pooling.out_channels) and grad.isfinite().all()
