import itertools
import math

import pytest
import torch
import torch.nn.functional as F
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import MODELS, DefaultScope
from mmengine.structures import PixelData
from mmseg.structures import SegDataSample
from torch.testing import assert_close

from mmtex.apis import load_config
from mmtex.models.scribble_loss import ScribbleLoss, smoothness_loss


def sample_of(mask, **metainfo):
    return SegDataSample(gt_sem_seg=PixelData(data=mask[None]), metainfo=metainfo)


def strokes(size=(12, 16)):
    mask = torch.full(size, 255)
    mask[2, 1:9], mask[5:7, 4] = 0, 1
    return mask


def pair_by_pair(probabilities, colours):
    cells, means = set(itertools.product(*map(range, colours.shape[1:]))), []
    for down, across in [(0, 1), (1, 0), (2, 2), (2, -2)]:
        pairs = [((y, x), (y + down, x + across)) for y, x in cells]
        pairs = [((..., *a), (..., *b)) for a, b in pairs if b in cells]
        distances = torch.stack([F.mse_loss(colours[a], colours[b]) for a, b in pairs])
        differing = torch.stack([1 - probabilities[a] @ probabilities[b] for a, b in pairs])
        means.append((differing * (-distances / (distances.mean() + 1e-4)).exp()).mean())
    return sum(means) / 4


def test_smoothness_is_the_sum_over_pairs_and_leaves_out_padding(device):
    probabilities, colours = torch.randn(4, 5, 7).softmax(0), torch.randn(3, 5, 7)
    padded = (
        F.pad(x, (0, 3, 0, 2))[None].to(device)
        for x in (probabilities, colours, torch.ones(1, 5, 7))
    )
    assert_close(smoothness_loss(*padded).cpu(), pair_by_pair(probabilities, colours))


@pytest.mark.parametrize("logits", [[0, math.log(3)], [math.log(3)]])
def test_areas_are_counted_in_the_images_own_pixels(device, logits):
    loss, mask = ScribbleLoss(2, area_weight=1), F.pad(strokes(), (0, 4, 0, 4), value=255)
    scribbles = loss.find_scribbles([sample_of(mask.to(device), img_shape=(12, 16))])
    logits = torch.tensor(logits, device=device).view(1, -1, 1, 1).expand(-1, -1, 4, 5)
    found = loss(logits, logits.new_zeros(1, 3, 16, 20), scribbles)
    common, rare = 8 + (12 * 16 - 10) / 4, 2 + (12 * 16 - 10) * 3 / 4
    total = 8**0.75 * math.log1p(common) + 2**0.75 * math.log1p(rare)
    assert found["loss_area"].item() == pytest.approx(total / (8**0.75 + 2**0.75))
    expected = torch.tensor([common / 8, rare / 2]) * 10 / (12 * 16)
    assert_close(loss.prior_shift().exp().cpu(), expected)


def test_regions_far_from_every_stroke_are_not_pushed_out_of_their_class():
    loss, mask = ScribbleLoss(2), torch.full((24, 40), 255)
    mask[10, 21] = 1
    logits = torch.randn(1, 2, 12, 20, requires_grad=True)
    found = loss(logits, torch.zeros(1, 3, 24, 40), loss.find_scribbles([sample_of(mask)]))
    found["loss_area"].backward()
    near = torch.zeros(12, 20)
    near[3:8, 8:13] = 1
    assert_close(logits.grad[0, 1].sign(), near)


def test_a_crop_with_no_labels_has_no_area_to_learn():
    loss = ScribbleLoss(3)
    scribbles = loss.find_scribbles([sample_of(torch.full((8, 8), 255))])
    losses = loss(torch.randn(1, 3, 2, 2), torch.zeros(1, 3, 8, 8), scribbles)
    assert losses["loss_area"] == 0 and losses["loss_smoothness"].isfinite()
    assert not loss.prior_shift().any()


def test_whole_masks_leave_the_logits_where_they_are():
    loss = ScribbleLoss(3)
    assert loss.find_scribbles([sample_of(strokes().clamp(max=1))]) is None
    assert not loss.prior_shift().any()


def losses_of_the_shipped_segmenter(masks, **edits):
    cfg = load_config("segmentation").model
    cfg.backbone.name, cfg.decode_head.num_classes = "test_resnet", 2
    cfg.data_preprocessor.size = (64, 64)
    torch.manual_seed(0)
    with DefaultScope.overwrite_default_scope("mmseg"):
        model = revert_sync_batchnorm(MODELS.build({**cfg, **edits}))
    batch = {
        "inputs": [torch.randint(256, (3, *mask.shape)) for mask in masks],
        "data_samples": [sample_of(mask) for mask in masks],
    }
    return model(**model.data_preprocessor(batch, training=True), mode="loss")


def test_whole_masks_train_as_without_it_however_much_they_are_padded():
    masks = [torch.eye(12, 16).long()] * 2
    without = losses_of_the_shipped_segmenter(masks, scribble_loss=None)
    assert_close(losses_of_the_shipped_segmenter(masks), without, rtol=0, atol=0)


@pytest.mark.parametrize("edits", [{}, {"refiner": None}])
def test_scribbles_are_recognised_with_no_setting(edits):
    losses = losses_of_the_shipped_segmenter([strokes()] * 2, **edits)
    assert losses["scribbles.loss_area"].requires_grad and losses["scribbles.loss_smoothness"] > 0
