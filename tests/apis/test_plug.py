import copy
from pathlib import Path

import pytest
import torch
from mmengine import Config
from mmengine.registry import MODELS, init_default_scope
from toy_runs import stock_folder

from mmtex.apis import load_config, plug
from mmtex.cli.main import main
from mmtex.config import plugging
from mmtex.errors import UserError
from mmtex.layers import DSR
from mmtex.models.with_dsr import InnerDSR

TINY_VIT = "dict(embed_dims=16, num_layers=3, num_heads=2, feedforward_channels=16)"
CLASSIFIER = """
default_scope = "mmpretrain"
model = dict(
    type="ImageClassifier", backbone=dict({}), neck={},
    head=dict(type="LinearClsHead", in_channels={}, num_classes=3),
)
"""
RESNET = "type='ResNet', depth=18, stem_channels=4, base_channels=4"
POOL = "dict(type='GlobalAveragePooling')"
SEGMENTER = """
default_scope = "mmseg"
model = dict(
    type="EncoderDecoder", backbone=dict(%s),
    decode_head=dict(type="FCNHead", in_channels=8, in_index=1, channels=4, num_classes=3),
)
"""
# Each config, the place that DSR must get, and its width.
CASES = {
    "the level that the head reads": (SEGMENTER % RESNET, "as a neck", 8),
    "neck=None": (
        CLASSIFIER.format(RESNET, None, 32).replace(
            'LinearClsHead"', 'CSRAClsHead", num_heads=1, lam=0.1'
        ),
        "as a neck",
        32,
    ),
    "one neck": (CLASSIFIER.format(RESNET, POOL, 32), "ahead of the neck", 32),
    "a list of necks": (CLASSIFIER.format(RESNET, f"[{POOL}]", 32), "ahead of the necks", 32),
    "a class token": (
        CLASSIFIER.format(f"type='VisionTransformer', arch={TINY_VIT}, img_size=64", None, 16),
        "after backbone.layers.1",
        16,
    ),
    "a backbone that pools": (
        CLASSIFIER.format(
            "type='ConvNeXt', arch=dict(depths=[1] * 4, channels=[4, 4, 8, 8])", None, 8
        ),
        "after backbone.stages.3",
        8,
    ),
}


def build(path):
    cfg = Config.fromfile(path)
    init_default_scope(cfg.default_scope)
    model = MODELS.build(cfg.model)
    model.init_weights()
    return model.eval()


@pytest.mark.parametrize("name", CASES)
def test_the_new_config_keeps_a_trained_models_output_until_dsr_learns(name):
    text, place, width = CASES[name]
    Path("base.py").write_text(text)
    result = plug("base.py", "new.py", size=(64, 64))
    assert result.place == place and len(result.config.read_text().splitlines()) < 12

    plain, new = build("base.py"), build("new.py")
    for parameter in plain.parameters():
        parameter.data.normal_(0.1, 0.2)
    assert not new.load_state_dict(plain.state_dict(), strict=False).unexpected_keys
    counts = [sum(x.numel() for x in model.parameters()) for model in (plain, new)]
    assert counts == [result.parameters, result.parameters + result.added_parameters]
    x = torch.randn(2, 3, 64, 96)
    assert torch.equal(new(x), plain(x))

    twin = copy.deepcopy(new)  # As an average of weights makes one.
    (block,) = (part for part in twin.modules() if isinstance(part, DSR))
    block.expand.norm.weight.data.fill_(1)
    assert block.in_channels == width
    assert not torch.equal(twin(x), plain(x)) and torch.equal(new(x), plain(x))


def test_pretrained_weights_that_include_dsr_are_kept():
    Path("base.py").write_text(CASES["a backbone that pools"][0] + "work_dir = 'run'")
    cfg = load_config(plug("base.py", "new.py", size=(64, 64)).config)
    assert cfg.work_dir is None
    trained = build("new.py").backbone
    trained.dsr.expand.norm.weight.data.fill_(1)
    torch.save(trained.state_dict(), "trained.pth")
    cfg.model.backbone.init_cfg = dict(type="Pretrained", checkpoint="trained.pth")
    cfg.dump("tuned.py")
    assert build("tuned.py").backbone.dsr.expand.norm.weight.all()


def test_tokens_are_read_as_the_map_that_they_came_from():
    block = InnerDSR("part", 8, "tokens", stride=4, extra_tokens=1).eval()
    block.expand.norm.weight.data.fill_(1)
    maps, first = torch.randn(2, 8, 3, 5), torch.randn(2, 1, 8)

    def tokens(x):
        return torch.cat([first, x.flatten(2).mT], 1)

    block.note_image_size(None, [torch.empty(2, 3, 12, 20)])
    torch.testing.assert_close(block.refine(None, None, tokens(maps)), tokens(block(maps)))
    with pytest.raises(ValueError, match="masked out"):
        block.refine(None, None, tokens(maps)[:, :9])


def test_randomly_dropped_tokens_are_not_taken_for_a_smaller_grid():
    Path("base.py").write_text(
        CLASSIFIER.format(f"type='MAEViT', arch={TINY_VIT}, img_size=64", None, 16)
    )
    with pytest.raises(UserError, match="drops tokens at random"):
        plug("base.py", "new.py", size=(64, 64))


def test_the_command_takes_a_stock_name_and_prints_the_cost(capsys):
    name = "resnet/resnet18_8xb16_cifar10.py"
    assert main(["plug", f"mmpretrain::{name}", "--out", "new.py"]) == 0
    parameters = sum(x.numel() for x in DSR(512).parameters())
    out = capsys.readouterr().out
    assert f"adds {parameters / 1e6:.2f} M" in out and "0.01 G FLOPs" in out and "32 x 32" in out
    assert str(stock_folder("mmpretrain") / "configs" / name) in Path("new.py").read_text()


def test_an_odd_path_stays_a_path_and_the_pair_can_be_moved():
    base = Path("project", 'it\'s "{{ fileDirname }}" 纹理', "base.py")
    base.parent.mkdir(parents=True)
    base.write_text(CASES["one neck"][0])
    plug(base, "project/new.py", size=(64, 64))
    Path("project").rename("moved")
    assert load_config("moved/new.py").model.neck[0].type == "mmtex.DSRNeck"


def test_nothing_is_overwritten_or_plugged_twice(segmenter):
    Path("base.py").write_text(text := CASES["one neck"][0])
    with pytest.raises(UserError, match="must be a new file"):
        plug("base.py", "base.py")
    with pytest.raises(UserError, match="has DSR already"):
        plug(segmenter, "new.py")
    assert Path("base.py").read_text() == text and not Path("new.py").exists()


def test_the_refiner_joins_a_stock_segmenter_and_no_classifier():
    stock = "mmseg::segformer/segformer_mit-b0_8xb2-160k_ade20k-512x512.py"
    result = plug(stock, "new.py", refiner=True, size=(64, 64))
    model = plugging.build_model(load_config("new.py"))
    assert model(torch.randn(1, 3, 64, 64)).shape == (1, 150, 48, 48)
    assert result.added_parameters == sum(x.numel() for x in model.refiner.parameters())
    with pytest.raises(UserError, match="has a refiner already"):
        plug("new.py", "again.py", refiner=True)
    with pytest.raises(UserError, match="needs mmseg's EncoderDecoder"):
        plug("gap_r18_fmd", "other.py", refiner=True)
