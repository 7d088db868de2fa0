"""Segmenters with a refiner, a pyramid head or windows."""

import copy

import pytest
import torch
from mmengine.config import ConfigDict
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import MODELS, init_default_scope
from mmengine.structures import PixelData
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.structures import SegDataSample
from torch.testing import assert_close

from mmtex.apis import load_config, load_model, train
from mmtex.errors import UserError
from mmtex.ops.windows import Cut, windows

REFINER = dict(type="mmtex.DetailRefiner")
HEADS = {
    "PSP": dict(type="mmtex.PSPHead", in_channels=32),
    "Enc": dict(type="EncHead", in_channels=[8, 16, 32], in_index=(1, 2, 3), num_codes=4),
    "UPer": dict(type="UPerHead", in_channels=[4, 8, 16, 32], in_index=(0, 1, 2, 3)),
    "grouped": dict(
        type="FCNHead", in_channels=32, channels=6, norm_cfg=dict(type="GN", num_groups=3)
    ),
    "aligned": dict(type="FCNHead", in_channels=32, align_corners=True),
    "binary": dict(type="FCNHead", in_channels=32, num_classes=2, out_channels=1, threshold=0.5),
}


def segmenter(head, refiner=None, **test_cfg):
    init_default_scope("mmseg")
    cfg = dict(
        type="mmtex.EncoderDecoder",
        data_preprocessor=dict(type="SegDataPreProcessor", mean=[99] * 3, std=[50] * 3),
        backbone=dict(type="ResNet", depth=18, stem_channels=4, base_channels=4),
        decode_head=dict(channels=8, num_classes=3, dropout_ratio=0) | head,
        refiner=refiner,
        test_cfg=dict(mode="whole") | test_cfg,
    )
    return revert_sync_batchnorm(MODELS.build(ConfigDict(cfg))).eval()


def opened(model):
    for parameter in (model.refiner.gate.key.weight, model.refiner.detail.out.weight):
        torch.nn.init.normal_(parameter)
    return model


def data(size=(70, 91), classes=2):
    sample = SegDataSample(metainfo=dict(ori_shape=size, img_shape=size, img_path="a"))
    sample.gt_sem_seg = PixelData(data=torch.randint(classes, (1, *size)))
    return dict(inputs=[torch.randint(256, (3, *size), dtype=torch.uint8)], data_samples=[sample])


@pytest.mark.parametrize("head", HEADS)
@pytest.mark.parametrize(
    "test_cfg", [{}, dict(mode="slide", crop_size=(48, 64), stride=(40, 40))], ids=str
)
@torch.no_grad()
def test_a_new_refiner_changes_no_prediction_and_a_trained_one_does(head, test_cfg):
    plain, refined = (
        segmenter(HEADS[head], x, keep_logits=True, **test_cfg) for x in (None, REFINER)
    )
    refined.load_state_dict(plain.state_dict(), strict=False)
    given = data()

    def logits(model):
        return model.test_step(copy.deepcopy(given))[0].seg_logits.data

    assert_close(logits(refined), logits(plain), rtol=0, atol=1e-5)
    assert (logits(opened(refined)) - logits(plain)).abs().max() > 0.01


@pytest.mark.parametrize(
    "loss",
    [
        dict(type="CrossEntropyLoss"),
        [dict(type="CrossEntropyLoss"), dict(type="DiceLoss")],
        dict(type="mmtex.BalancedLoss"),
    ],
    ids=str,
)
def test_the_loss_is_mmsegs_of_the_refined_logits(loss):
    model = opened(segmenter(HEADS["PSP"] | dict(loss_decode=loss), REFINER))
    images, samples = torch.randn(1, 3, 70, 91), data(classes=3)["data_samples"]
    found = model(images, samples, "loss")
    expected = BaseDecodeHead.loss_by_feat(model.decode_head, model(images), samples)
    assert_close(found, {f"decode.{name}": value for name, value in expected.items()})
    gradients = torch.autograd.grad(model.parse_losses(found)[0], list(model.refiner.parameters()))
    assert all(gradient.any() for gradient in gradients)


@pytest.mark.parametrize("test_cfg", [{}, dict(window=64)], ids=str)
@torch.no_grad()
def test_tiled_and_augmented_predictions_are_the_refined_logits_argmax(test_cfg):
    model, given = opened(segmenter(HEADS["PSP"], REFINER, **test_cfg)), data()
    views = {key: [copy.deepcopy(part) for _ in range(2)] for key, part in given.items()}
    augmented = MODELS.build(dict(type="mmtex.SegTTAModel", module=model)).test_step(views)
    alone = model.test_step(copy.deepcopy(given))
    model.test_cfg.keep_logits = True
    expected = model.test_step(given)[0].seg_logits.data.argmax(0)
    assert len(expected.unique()) > 1
    for (found,) in (augmented, alone):
        assert (found.pred_sem_seg.data != expected).float().mean() < 1e-3


def test_a_copy_refines_by_its_own_heads_features():
    model, images = opened(segmenter(HEADS["PSP"], REFINER)), torch.randn(1, 3, 64, 64)
    assert_close(copy.deepcopy(model)(images), model(images))


@pytest.mark.parametrize(
    "head", [dict(type="DAHead", pam_channels=4), dict(type="PIDHead")], ids=str
)
def test_a_head_without_one_plain_classifier_is_refused(head):
    head = head | dict(in_channels=32)
    with pytest.raises(UserError, match="Head works in another way"):
        segmenter(head, REFINER)


def test_a_trained_model_is_fine_tuned_from_its_own_predictions(trained):
    still = {"model.refiner": REFINER, "optim_wrapper.optimizer.lr": 1e-12}
    still |= {"model.backbone.norm_eval": True, "param_scheduler": None}
    result = train(trained.checkpoint, iters=1, cfg_options=still)
    before, after = (load_model(x.checkpoint).module for x in (trained, result))
    after.load_state_dict(dict(before.named_buffers()), strict=False)
    images = torch.randn(1, 3, 40, 56)
    assert after(images).shape[2:] == (15, 21)
    assert_close(
        after.predict(images)[0].seg_logits.data, before.predict(images)[0].seg_logits.data
    )


@pytest.mark.parametrize(
    "name",
    [
        "test_resnet",
        "test_convnext",
        "test_vit",
        pytest.param("swin_tiny_patch4_window7_224", marks=pytest.mark.slow),
    ],
)
def test_any_timm_backbone_segments_any_size_by_its_name_alone(name):
    cfg = load_config("segmentation", cfg_options={"model.backbone.name": name})
    cfg.model.decode_head.num_classes = 3
    model = revert_sync_batchnorm(MODELS.build(cfg.model)).eval()
    assert model.data_preprocessor.mean.flatten().tolist() == pytest.approx(model.backbone.mean)
    assert model.test_step(data((37, 130)))[0].pred_sem_seg.shape == (37, 130)


@pytest.mark.parametrize("size", [1, 20, 64, 96, 130, 768])
@pytest.mark.parametrize("rule", [Cut.exactly, Cut.at_most])
def test_windows_answer_for_each_pixel_once_and_far_from_their_cuts(rule, size):
    cut = rule(size)
    assert cut.overlap >= min(cut.size // 8, 32)
    for length in (1, cut.size, cut.size + 1, 2 * cut.size + 7, 2049):
        answers = torch.zeros(length, 1)
        for read, kept in windows((length, 1), (cut, cut)):
            answers[read][kept] += 1
            seen = len(answers[read])
            assert seen <= cut.size and read[0].start % cut.alignment == 0
            assert rule == Cut.at_most or seen == min(size, length)
            assert read[0].start == 0 or kept[0].start >= cut.overlap // 2
        assert answers.eq(1).all()


@torch.no_grad()
def test_views_on_both_sides_of_the_window_are_averaged():
    model, views = segmenter(HEADS["PSP"], window=64), [data((40, 50)), data((80, 100))]
    views[1]["data_samples"][0].set_metainfo(dict(ori_shape=(40, 50)))
    augmented = MODELS.build(dict(type="mmtex.SegTTAModel", module=model))
    (found,) = augmented.test_step({key: [view[key] for view in views] for key in views[0]})
    assert found.pred_sem_seg.shape == (40, 50) and model.predicts_in_tiles
