import pytest
import timm
import torch
from mmengine.registry import MODELS, init_default_scope
from mmpretrain.structures import DataSample
from safetensors.torch import save_file
from torch.testing import assert_close

from mmtex.apis import load_config
from mmtex.checkpoints import matching
from mmtex.errors import UserError
from mmtex.models import CLASSHead, CLASSNeck, CLASSPooling, TimmBackbone


def build(name, options):
    init_default_scope("mmpretrain")
    return MODELS.build(load_config(name, cfg_options=options).model)


@pytest.mark.parametrize(
    "name", ["test_convnext", "test_vit", "test_efficientnet", "swin_tiny_patch4_window7_224"]
)
def test_one_name_changes_the_backbone_its_widths_and_its_normalisation(name):
    model = build("classnet_r18_dsr_fmd", {"model.backbone.name": name})
    samples = [DataSample().set_gt_label(label) for label in (0, 1)]
    model.loss(torch.randn(2, 3, 224, 224), samples)["loss"].backward()
    assert all(parameter.grad is not None for parameter in model.parameters())
    mean = torch.tensor(timm.get_pretrained_cfg(name).mean) * 255
    assert_close(model.data_preprocessor.mean.flatten(), mean)


def test_a_resnets_stem_is_taken_after_its_pooling():
    reference = timm.create_model("resnet18").eval()
    save_file(reference.state_dict(), "r18.safetensors")
    backbone = TimmBackbone(
        "resnet18", init_cfg=dict(type="Pretrained", checkpoint="r18.safetensors")
    )
    assert matching.initialise(backbone.eval()) == ["model from r18.safetensors"]
    x = torch.randn(1, 3, 50, 70)
    stem, *_, last = backbone(x)
    close = dict(rtol=1e-4, atol=1e-4)
    assert_close(
        stem, reference.maxpool(reference.act1(reference.bn1(reference.conv1(x)))), **close
    )
    assert_close(last, reference.forward_features(x), **close)


@pytest.mark.parametrize("name", ["test_resnet", "test_efficientnet"])
def test_weights_with_a_gap_are_refused(name):
    state = timm.create_model(name).state_dict()
    del state["bn1.weight"]
    torch.save(state, "gap.pth")
    backbone = TimmBackbone(name, init_cfg=dict(type="Pretrained", checkpoint="gap.pth"))
    with pytest.raises(UserError, match=f"gap.pth does not hold the weights of {name}.*bn1.weight"):
        backbone.init_weights()


def test_a_mistyped_name_gets_the_nearest():
    with pytest.raises(UserError, match="Did you mean .*convnext_tiny"):
        TimmBackbone("convnet_tiny.fb_in22k")
    with pytest.raises(UserError, match="It has: .*resnet18.tv_in1k"):
        TimmBackbone("resnet18.tv")


@pytest.mark.parametrize("backbone, millions", [("r18", 11.21), ("r50", 23.64)])
def test_classnet_has_the_papers_size(backbone, millions):
    model = build(f"classnet_{backbone}_gtos-mobile", {})
    assert round(sum(p.numel() for p in model.parameters()) / 1e6, 2) == millions


def test_the_widths_of_mmpretrains_backbones_are_found_too():
    backbone = dict(_delete_=True, type="ResNet", depth=18, out_indices=(1, 2, 3))
    model = build(
        "gap_r18_fmd",
        {"model.backbone": backbone, "model.head.type": "mmtex.CLASSHead", "model.neck": None},
    )
    assert model.head.pooling.layer.in_channels == (128, 256, 512)
    assert model.head.fc.in_features == 512 + 40


def maps():
    return [torch.randn(2, width, side, side) for width, side in ((4, 12), (6, 6), (8, 3))]


def test_the_head_classifies_the_average_and_the_histograms():
    head, features = CLASSHead(3, [4, 6, 8]).eval(), maps()
    pooling = CLASSPooling([4, 6, 8]).eval()
    pooling.load_state_dict(head.pooling.state_dict())
    vector = torch.cat([features[2].mean((2, 3)), 4 * pooling.layer(features) - 3 / 8], 1)
    assert_close(pooling(features), (vector,))
    assert_close(head(features), head.fc(vector))


@pytest.mark.parametrize("level", [0, -1])
def test_a_new_class_neck_is_the_identity_and_then_changes_its_level_alone(level):
    neck = CLASSNeck([4, 6, 8], level, norm_cfg=dict(type="BN"))
    torch.nn.init.normal_(neck.project.weight)  # As a parent's initialiser would.
    neck.init_weights()
    features = maps()
    assert_close(neck(features), tuple(features), rtol=0, atol=0)
    optimiser = torch.optim.SGD(neck.parameters(), lr=0.01)
    for _ in range(2):
        optimiser.zero_grad()
        (neck(features)[level] - 1).square().sum().backward()
        optimiser.step()
    assert all(parameter.grad.any() for parameter in neck.parameters())
    changed = [not torch.equal(a, b) for a, b in zip(neck(features), features, strict=True)]
    assert changed == [index == level % 3 for index in range(3)]


@pytest.mark.parametrize("pretrained", [True, False])
def test_own_data_trains_with_pretrained_statistics_unless_there_are_none(pretrained):
    options = {} if pretrained else {"model.backbone.init_cfg": None}
    backbone = build("classification", {"model.head.num_classes": 2, **options}).train().backbone
    backbone(torch.randn(2, 3, 32, 32))[-1].sum().backward()
    norms = [x for x in backbone.modules() if isinstance(x, torch.nn.BatchNorm2d)]
    assert {bool(norm.running_mean.any()) for norm in norms} == {not pretrained}
    assert all(norm.weight.grad is not None for norm in norms)
