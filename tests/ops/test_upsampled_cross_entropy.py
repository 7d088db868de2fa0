import pytest
import torch
from comparing import (
    LAYOUTS,
    TOLERANCES,
    assert_loss_matches_literal,
    bytes_kept_for_backward,
    labelled_logits,
)
from torch.testing import assert_close

from mmtex.ops import tiling, upsampled_cross_entropy


@pytest.mark.parametrize(
    "coarse, fine", [((4, 5), (32, 40)), ((3, 4), (17, 23)), ((1, 1), (5, 3)), ((9, 7), (4, 7))]
)
@pytest.mark.parametrize("align_corners", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_equals_upsampling_then_cross_entropy(device, coarse, fine, align_corners, weighted):
    options = dict(class_weight=torch.rand(5) if weighted else None, align_corners=align_corners)
    assert_loss_matches_literal(*labelled_logits(coarse, fine), device, **options)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_equals_it_in_any_dtype_and_layout(device, dtype, layout):
    logits, target = labelled_logits()
    assert_loss_matches_literal(LAYOUTS[layout](logits), target.to(torch.uint8), device, dtype)


def test_large_logits_tiles_and_another_ignore_index(monkeypatch):
    monkeypatch.setattr(tiling, "CPU_TILE_ELEMENTS", 700)
    logits, target = labelled_logits()
    assert_loss_matches_literal(logits * 1000, target % 5, ignore_index=2)


def test_ignoring_every_pixel_gives_zeros(device):
    logits, target = (x.to(device) for x in labelled_logits())
    loss, correct = upsampled_cross_entropy(logits.requires_grad_(), target.fill_(255))
    assert loss == correct == 0 and not torch.autograd.grad(loss, logits)[0].any()


def test_keeps_nothing_larger_than_the_logits():
    logits, target = labelled_logits((4, 4), (64, 64))
    with torch.no_grad():
        plain = upsampled_cross_entropy(logits, target)
    assert (
        bytes_kept_for_backward(lambda x: upsampled_cross_entropy(x, target), logits)
        == logits.nbytes
    )
    assert_close(plain, upsampled_cross_entropy(logits, target))


def test_a_label_past_the_classes_is_named():
    logits, target = labelled_logits()
    target[1, 2, 3] = 7
    with pytest.raises(ValueError, match="the label 7, but there are 5 classes"):
        upsampled_cross_entropy(logits, target)
