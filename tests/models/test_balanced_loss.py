import pytest
import torch
import torch.nn.functional as F
from comparing import labelled_logits
from torch.testing import assert_close

from mmtex.models import BalancedLoss


def class_by_class(logits, target):
    rows, labels = logits.movedim(1, -1)[target != 255], target[target != 255]
    weights = torch.bincount(labels, minlength=rows.shape[1]).clamp(min=1) ** -0.25
    dice = [
        2 * chances[labels == label].sum() / (chances.sum() + (labels == label).sum())
        for label, chances in enumerate(rows.softmax(1).T)
        if label in labels
    ]
    return F.cross_entropy(rows, labels, weights) + 1 - torch.stack(dice).mean()


@pytest.mark.parametrize("channels", [1, 5])
def test_it_is_weighted_cross_entropy_plus_the_dice_of_the_classes_present(device, channels):
    logits, target = labelled_logits(coarse=(17, 23), classes=max(channels, 2))
    logits, target = logits[:, :channels].requires_grad_(), target.masked_fill(target == 3, 0)
    found = BalancedLoss()(logits.to(device), target.to(device)).cpu()
    expected = class_by_class(F.pad(logits, (0, 0, 0, 0, int(channels == 1), 0)), target)
    assert_close(*([x, *torch.autograd.grad(x, logits)] for x in (found, expected)))


def test_a_crop_with_no_labels_teaches_nothing():
    logits = torch.randn(1, 3, 4, 4, requires_grad=True)
    (loss := BalancedLoss()(logits, torch.full((1, 4, 4), 255))).backward()
    assert loss == 0 and not logits.grad.any()
