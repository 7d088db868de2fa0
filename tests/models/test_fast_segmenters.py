"""mmtex's segmenters against mmseg's, with the same weights."""

import copy

import pytest
import torch
from mmengine.model import revert_sync_batchnorm
from mmengine.optim import OptimWrapper
from mmengine.registry import MODELS, init_default_scope
from mmengine.structures import PixelData
from mmseg.structures import SegDataSample
from torch.testing import assert_close
from toy_runs import stored

from mmtex.apis import load_config, train

CE = dict(type="CrossEntropyLoss")


def pair(family="pspnet", dtype=torch.float64, **head):
    """A narrow version of a shipped model, and the same made of mmseg's own parts."""
    init_default_scope("mmseg")
    fast = load_config(f"{family}_r50_ade20k").model
    fast.data_preprocessor.size = (48, 56)
    fast.backbone.update(depth=18, stem_channels=4, base_channels=4, init_cfg=None)
    widths = 32 if family == "pspnet" else [8, 16, 32]
    fast.decode_head.update(in_channels=widths, channels=8, num_classes=5, dropout_ratio=0, **head)
    fast.auxiliary_head.update(in_channels=16, channels=4, num_classes=5, dropout_ratio=0)
    stock = copy.deepcopy(fast)
    for part in (stock, stock.data_preprocessor, stock.decode_head):
        part.type = part.type.removeprefix("mmtex.")
    fast, stock = (revert_sync_batchnorm(MODELS.build(cfg)).to(dtype) for cfg in (fast, stock))
    fast.load_state_dict(stock.state_dict())
    return fast, stock


def batch(size=(43, 56), **meta):
    samples = [
        SegDataSample(metainfo=dict(ori_shape=size, img_shape=size) | meta) for _ in range(3)
    ]
    images = torch.randint(256, (3, 3, *size), dtype=torch.uint8)
    for sample, image in zip(samples, images, strict=True):
        sample.gt_sem_seg = PixelData(data=image[:1].long() // 52)
    return dict(inputs=list(images), data_samples=samples)


@pytest.mark.parametrize(
    "family, head",
    [
        ("pspnet", {}),
        ("encnet", {}),
        ("pspnet", dict(align_corners=True, pool_scales=(2, 5), norm_cfg=None)),
        ("pspnet", dict(loss_decode=dict(CE, avg_non_ignore=True, loss_weight=0.3))),
        ("pspnet", dict(loss_decode=[CE, dict(CE, reduction="sum", loss_weight=1e-3)])),
        ("pspnet", dict(loss_decode=dict(CE, class_weight=[0.5, 1, 2, 0.25, 3]))),
        ("pspnet", dict(loss_decode=[CE, dict(type="DiceLoss")])),
        ("pspnet", dict(sampler=dict(type="OHEMPixelSampler", min_kept=500))),
    ],
    ids=str,
)
def test_logits_losses_and_gradients_are_mmsegs(device, family, head):
    # With class weights, the classic mmseg fails on an ignored pixel, such as padding.
    data, results = batch((48, 56) if "class_weight" in str(head) else (43, 56)), []
    for model in pair(family, **head):
        given = model.to(device).data_preprocessor(copy.deepcopy(data), True)
        losses = model(given["inputs"].double(), given["data_samples"], "loss")
        total, _ = model.parse_losses(losses)
        grads = torch.autograd.grad(total, list(model.parameters()))
        results.append(
            ({k: v.double() for k, v in losses.items()}, grads, model(given["inputs"].double()))
        )
    assert_close(*results, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("family", ["pspnet", "encnet"])
def test_both_follow_one_loss_curve(family):
    batches, curves = [batch() for _ in range(2)] * 8, []
    for model in pair(family, torch.float32):
        optimiser = OptimWrapper(torch.optim.SGD(model.parameters(), lr=0.003, momentum=0.9))
        curves.append(
            [model.train_step(copy.deepcopy(x), optimiser)["loss"].item() for x in batches]
        )
    assert curves[0] == pytest.approx(curves[1], rel=2e-3) and curves[0][-2] < curves[0][0] - 0.02


def with_varied_predictions(models):
    for model in models:
        torch.manual_seed(0)
        torch.nn.init.normal_(model.decode_head.conv_seg.weight)
        torch.nn.init.zeros_(model.decode_head.conv_seg.bias)
        model.train()
        for _ in range(30):  # Until the norms' statistics centre the features.
            model(torch.randn(2, 3, 24, 24))
        model.eval()
    return models


def assert_the_same_masks(found, expected):
    found, expected = (
        torch.stack([x.pred_sem_seg.data for x in samples]) for samples in (found, expected)
    )
    assert found.shape == expected.shape and len(expected.unique()) > 1
    assert (found != expected).float().mean() < 1e-3  # Rounding may settle a near tie otherwise.


@pytest.mark.parametrize("family", ["pspnet", "encnet"])
@pytest.mark.parametrize("align_corners", [False, True])
@pytest.mark.parametrize(
    "meta",
    [
        dict(ori_shape=(90, 101)),
        dict(ori_shape=(20, 31), flip=True, flip_direction="horizontal", padding_size=(0, 5, 0, 3)),
        dict(flip=True, flip_direction="vertical", img_padding_size=(1, 2, 3, 4)),
    ],
    ids=str,
)
@torch.no_grad()
def test_predictions_are_mmsegs(family, align_corners, meta):
    data = batch(**meta)
    fast, stock = with_varied_predictions(pair(family, torch.float32, align_corners=align_corners))
    found, expected = (model.test_step(copy.deepcopy(data)) for model in (fast, stock))
    assert_the_same_masks(found, expected)
    assert "seg_logits" not in found[0]
    fast.test_cfg.keep_logits = True
    kept = fast.test_step(data)[0].seg_logits.data
    assert_close(kept, expected[0].seg_logits.data, rtol=1e-4, atol=1e-4)


@torch.no_grad()
def test_augmented_predictions_are_mmsegs():
    views = [
        batch(size, ori_shape=(50, 60), img_path="a", flip=flip, flip_direction="horizontal")
        for size, flip in (((25, 30), True), ((75, 90), False), ((50, 60), True))
    ]
    data = {key: [view[key] for view in views] for key in views[0]}
    results = [
        MODELS.build(dict(type=kind, module=model)).test_step(copy.deepcopy(data))
        for kind, model in zip(
            ("mmtex.SegTTAModel", "SegTTAModel"),
            with_varied_predictions(pair(dtype=torch.float32)),
            strict=True,
        )
    ]
    assert_the_same_masks(*results)


@torch.no_grad()
def test_a_one_channel_head_augmented_by_copies_predicts_as_it_does_alone():
    cfg = load_config("pspnet_tiny_dsr_mosaics").model
    cfg.decode_head.update(num_classes=2, out_channels=1, threshold=0.5)
    init_default_scope("mmseg")
    model, view = MODELS.build(cfg).eval(), batch(img_path="a")
    chances = model.test_step(copy.deepcopy(view))[0].seg_logits.data
    model.decode_head.conv_seg.bias -= chances.median().logit()
    alone = model.test_step(copy.deepcopy(view))[0].pred_sem_seg.data
    data = {key: [copy.deepcopy(part) for _ in range(2)] for key, part in view.items()}
    augmented = MODELS.build(dict(type="mmtex.SegTTAModel", module=model)).test_step(data)
    assert 0 < alone.mean() < 1
    assert_close(augmented[0].pred_sem_seg.data, alone)


@pytest.mark.skipif(torch.__version__ < "2.4", reason="an older compiler cannot trace the ops")
@pytest.mark.parametrize("config", ["segmenter", "classifier"])
def test_a_compiled_run_trains_the_same_model(config, request):
    config, graphs = request.getfixturevalue(config), []
    options = {
        "compile": dict(backend=lambda graph, _: graphs.append(graph) or graph, fullgraph=True)
    }
    cfg = load_config(config)
    if cfg.default_scope == "mmseg":
        cfg.model.refiner = dict(type="mmtex.DetailRefiner")
    plain = train(cfg, iters=2)
    torch._dynamo.register_backend(options["compile"]["backend"], f"counting_{cfg.default_scope}")
    options["compile"]["backend"] = f"counting_{cfg.default_scope}"
    compiled = train(cfg, iters=2, cfg_options=options)
    assert_close(
        *(stored(x.checkpoint)["state_dict"] for x in (compiled, plain)), rtol=1e-4, atol=1e-5
    )
    assert len(graphs) >= 2


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_quick_start_learns_on_a_gpu_through_the_kernels():
    from mmtex.ops import last_backends

    assert train("pspnet_tiny_dsr_mosaics").metrics["mIoU"] >= 80
    for name in ("dependence_backward", "capture_primitives_backward", "upsampled_cross_entropy"):
        assert last_backends()[name].backend == "triton", last_backends()[name]
