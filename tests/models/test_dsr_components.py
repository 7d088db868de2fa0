import copy

import pytest
import torch
from mmengine.registry import MODELS, init_default_scope
from torch.testing import assert_close


def build(cfg):
    init_default_scope("mmseg")
    return MODELS.build(cfg)


def dsr_neck(**options):
    return dict(type="mmtex.DSRNeck", **{"in_channels": 8, **options})


FPN = dict(type="FPN", in_channels=[4, 8], out_channels=4, num_outs=2)
SECOND_FPN = dict(type="FPN", in_channels=[4, 4], out_channels=4, num_outs=2)


@pytest.mark.parametrize(
    "options, changed",
    [
        ({}, [False, False, True]),
        (dict(levels=1), [False, True, False]),
        (dict(levels=(1, 2)), [False, True, True]),
        (dict(in_channels=[4, 8], levels=(0, -1)), [True, False, True]),
        (dict(in_channels=[4, 8, 8]), [True, True, True]),
    ],
)
def test_the_neck_changes_its_levels_and_passes_on_the_rest(options, changed):
    neck = build(dsr_neck(**options))
    for block in neck.blocks:
        torch.nn.init.ones_(block.expand.norm.weight)
    maps = [torch.randn(2, width, 4, 4) for width in (4, 8, 8)]
    assert [not torch.equal(a, b) for a, b in zip(neck(maps), maps, strict=True)] == changed


def test_a_level_that_the_backbone_lacks_is_named():
    with pytest.raises(ValueError, match=r"levels=\[3\], but the backbone gives 1"):
        build(dsr_neck(levels=3))([torch.randn(1, 8, 4, 4)])


def test_the_neck_is_the_identity_after_a_parent_resets_its_norms():
    neck = build(dsr_neck(init_cfg=dict(type="Constant", val=1, layer="_BatchNorm")))
    neck.init_weights()
    x = torch.randn(2, 8, 4, 4)
    assert torch.equal(neck(x), x)


@pytest.mark.parametrize(
    "before, after",
    [
        (FPN, [dsr_neck(), FPN]),
        (FPN, [FPN, dsr_neck(in_channels=4)]),
        ([FPN, SECOND_FPN], [dsr_neck(), FPN, SECOND_FPN]),
        ([dsr_neck(), FPN], [dsr_neck(), FPN]),
        (dsr_neck(), [dsr_neck(), dsr_neck()]),
    ],
)
def test_listing_a_new_neck_keeps_the_trained_ones(before, after):
    old, new = (torch.nn.ModuleDict({"neck": build(cfg)}).eval() for cfg in (before, after))
    new = copy.deepcopy(new)  # As weight averaging does.
    for parameter in old.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    missing, unused = new.load_state_dict(old.state_dict(), strict=False)
    assert not unused and all(".blocks." in key for key in missing)
    maps = torch.randn(1, 4, 8, 8), torch.randn(1, 8, 4, 4)
    assert_close(new.neck(maps), old.neck(maps))


def test_the_head_classifies_the_blocks_output():
    head = build(dict(type="mmtex.DSRHead", in_channels=8, in_index=0, num_classes=3)).eval()
    head.init_weights()
    maps = [torch.randn(2, 8, 5, 6), None]
    assert torch.equal(head(maps), head.conv_seg(maps[0]))
    torch.nn.init.ones_(head.dsr.expand.norm.weight)
    assert_close(head(maps), head.conv_seg(head.dsr(maps[0])))
    assert not torch.equal(head(maps), head.conv_seg(maps[0]))
