"""One line adds DSR to the configs that ship with mmseg and mmpretrain."""

import json

import pytest
import torch
from mmengine import Config
from mmengine.registry import MODELS, init_default_scope
from mmengine.runner import load_checkpoint
from toy_runs import run, stock_folder, write_pairs

NECK = 'neck=dict(type="mmtex.DSRNeck", in_channels={})'
AHEAD = 'neck=[dict(type="mmtex.DSRNeck", in_channels={}), _base_.model.neck]'
PLUGIN = (
    'backbone=dict(plugins=[dict(cfg=dict(type="mmtex.DSR"), position="after_conv2", '
    "stages=(False, False, False, True))])"
)
PSPNET = "pspnet/pspnet_r50-d8_4xb4-160k_ade20k-512x512.py"
STOCK = {
    "pspnet": ("mmseg", PSPNET, NECK.format(2048)),
    "pspnet-plugin": ("mmseg", PSPNET, PLUGIN),
    "deeplabv3plus": (
        "mmseg",
        "deeplabv3plus/deeplabv3plus_r50-d8_4xb4-160k_ade20k-512x512.py",
        NECK.format(2048),
    ),
    "upernet": ("mmseg", "upernet/upernet_r50_4xb4-160k_ade20k-512x512.py", NECK.format(2048)),
    "segformer": (
        "mmseg",
        "segformer/segformer_mit-b0_8xb2-160k_ade20k-512x512.py",
        NECK.format(256),
    ),
    "semantic-fpn": ("mmseg", "sem_fpn/fpn_r50_4xb4-160k_ade20k-512x512.py", AHEAD.format(2048)),
    "resnet": ("mmpretrain", "resnet/resnet18_8xb32_in1k.py", AHEAD.format(512)),
}


def configs(name, folder):
    """The stock config and the same with DSR, neither of which downloads weights."""
    package, path, line = STOCK[name]
    stock, child = stock_folder(package) / "configs" / path, folder / f"{name}.py"
    child.write_text(f"_base_ = [{str(stock)!r}]\nmodel = dict({line})\n")
    pair = Config.fromfile(stock), Config.fromfile(child)
    for cfg in pair:
        cfg.model.pop("pretrained", None)
        cfg.model.backbone.pop("init_cfg", None)
    return pair


def build(cfg):
    init_default_scope(cfg.default_scope)
    model = MODELS.build(cfg.model)
    model.init_weights()
    return model.eval()


@pytest.mark.parametrize("name", STOCK)
def test_a_new_dsr_leaves_a_trained_model_unchanged_and_then_learns(name, tmp_path):
    plain, with_dsr = map(build, configs(name, tmp_path))
    for key, tensor in plain.state_dict().items():  # Unlike any initial value, zeros included.
        if tensor.is_floating_point() and tensor.ndim == 1:
            tensor.uniform_(0.2, 0.4) if "var" not in key else tensor.uniform_(0.9, 1.1)
    torch.save({"state_dict": plain.state_dict()}, "trained.pth")
    load_checkpoint(with_dsr, "trained.pth")
    x = torch.randn(2, 3, 32, 32)
    with torch.no_grad():
        assert torch.equal(with_dsr(x), plain(x))

    new = {k: p for k, p in with_dsr.named_parameters() if ".dsr." in k or "blocks.0." in k}
    with_dsr.requires_grad_(False)
    optimizer = torch.optim.Adam([p.requires_grad_() for p in new.values()], 0.01)
    x = torch.randn(2, 3, 64, 64)
    for _ in range(2):  # The first step opens the last norm, and the second reaches the rest.
        optimizer.zero_grad()
        with_dsr(x).square().mean().backward()
        optimizer.step()
    assert len(new) > 15
    assert [key for key, parameter in new.items() if not parameter.grad.any()] == []


def shrink(cfg, root):
    """Two steps on small images: the model and the optimiser stay stock."""
    if cfg.default_scope == "mmseg":
        steps = ("LoadImageFromFile", "LoadAnnotations", "PackSegInputs")
        cfg.train_dataloader.dataset.update(
            data_root=str(root), img_suffix=".png", pipeline=[dict(type=step) for step in steps]
        )
        cfg.train_dataloader.dataset.data_prefix.update(
            img_path="images/train", seg_map_path="masks/train"
        )
        cfg.model.data_preprocessor.size = (64, 64)
        cfg.train_cfg.max_iters = 2
    else:
        pipeline = [dict(type="LoadImageFromFile"), dict(type="PackInputs")]
        cfg.train_dataloader.dataset = dict(
            type="CustomDataset", data_root=str(root / "images"), pipeline=pipeline
        )
        cfg.train_cfg.max_epochs = 1
    cfg.train_dataloader.update(batch_size=2, num_workers=0, persistent_workers=False)
    cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = None


@pytest.mark.slow
def test_all_train_under_upstreams_own_script(tmp_path):
    root = write_pairs(tmp_path / "data", {"train": 4}, size=(64, 64))
    commands = []
    for name, (package, _, _) in STOCK.items():
        cfg = configs(name, tmp_path)[1]
        assert "mmtex" not in str(cfg.get("custom_imports"))
        shrink(cfg, root)
        cfg.dump(f"{name}-small.py")
        script = str(stock_folder(package) / "tools/train.py")
        commands.append([script, f"{name}-small.py", "--work-dir", name])
    # Forked from a process that has never imported mmtex, to share the time that imports take.
    driver = """
import json, multiprocessing, runpy, sys
import mmseg.models, mmpretrain.models
assert "mmtex" not in sys.modules
for sys.argv in json.loads(sys.argv[1]):
    job = multiprocessing.get_context("fork").Process(
        target=runpy.run_path, args=sys.argv[:1], kwargs={"run_name": "__main__"})
    job.start(), job.join()
    assert job.exitcode == 0, sys.argv
"""
    run("-c", driver, json.dumps(commands))
    for name in STOCK:
        (path,) = (tmp_path / name).glob("*.pth")
        state = torch.load(path, weights_only=False)["state_dict"]
        scales = [value for key, value in state.items() if key.endswith("expand.norm.weight")]
        path.unlink()
        # From scratch, a ResNet block's zero last norm shields a plugin for the first step only.
        assert scales and all(scale.any() for scale in scales), name
