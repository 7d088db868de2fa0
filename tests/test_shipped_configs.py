import re
import shlex
from functools import cache
from runpy import run_path

import mmpretrain
import pytest
import torch
from mmengine.registry import DATASETS
from shipped_models import DISTINCT, batch, build, loss_of
from torch.testing import assert_close
from toy_runs import CHECKOUT

from mmtex.apis import load_config, register_models, shipped_configs, train
from mmtex.config.overrides import parse_overrides

loaded = cache(load_config)
ABLATIONS = [
    row
    for family in ("dsr", "classnet")
    for row in re.findall(
        r"\| `(\w+)` \| `(model\.[^`]+)`", (CHECKOUT / "configs" / family / "README.md").read_text()
    )
]


def assert_every_parameter_gets_a_gradient(cfg):
    model = build(cfg)
    loss_of(model, *batch(cfg)).backward()
    assert [name for name, p in model.named_parameters() if p.grad is None] == []
    assert all(p.grad.isfinite().all() for p in model.parameters())


def test_every_config_loads_and_names_a_data_set_and_a_model_that_is_stepped_below():
    def kind(cfg):
        return re.sub(r"'(num_classes|image_size)': \w+|, 'kernel_size': 5", "", repr(cfg.model))

    stepped = {kind(loaded(name)) for name in DISTINCT}
    for name in shipped_configs():
        cfg = loaded(name)
        assert DATASETS.get(cfg.train_dataloader.dataset.type), name
        assert cfg.randomness.seed == 0 and cfg.runner_type == "mmtex.Runner", name
        assert kind(cfg) in stepped, name


@pytest.mark.parametrize("name", DISTINCT)
def test_every_parameter_gets_a_gradient(name):
    assert_every_parameter_gets_a_gradient(load_config(name))


@pytest.mark.parametrize("name, options", ABLATIONS)
def test_the_documented_ablations_train(name, options):
    small = {"model.backbone.name": "test_resnet"}
    cfg = load_config(name, cfg_options=parse_overrides(shlex.split(options)) | small)
    assert cfg.model.neck != loaded(name).model.neck
    assert_every_parameter_gets_a_gradient(cfg)


def test_a_classifier_differs_from_its_baseline_only_in_its_pooling():
    pairs = {
        name: re.sub(r"^[a-z]+_(r18|r50|vgg19)(_dsr)?_", r"gap_\1_", name)
        for name in shipped_configs()
    }
    pairs = {name: base for name, base in pairs.items() if base != name and base in pairs}
    assert len(pairs) > 90
    for name, base in pairs.items():
        ours, theirs = (loaded(x).to_dict() for x in (name, base))
        assert ours["model"].pop("neck") != theirs["model"].pop("neck") and ours == theirs, name


def test_the_model_index_serves_every_config_to_mmpretrain():
    register_models()
    families = {name for name, path in shipped_configs().items() if path.parent.name != "custom"}
    assert families <= set(mmpretrain.list_models())
    model = mmpretrain.get_model("classnet_r18_dtd")
    assert model(torch.randn(1, 3, 64, 64)).shape == (1, 47)


@pytest.mark.slow
def test_the_cub_config_trains_on_the_classes_at_hand(real_data, capsys):
    small = {f"{x}_dataloader.dataset.pipeline.1.scale": 72 for x in ("train", "val")}
    small |= {f"{x}_dataloader.dataset.pipeline.2.crop_size": 64 for x in ("train", "val")}
    result = train(
        "dsrnet_r50_cub", data_root=real_data / "CUB_200_2011", epochs=4, cfg_options=small
    )
    assert "only 5 of the classes have images here" in capsys.readouterr().out
    assert result.metrics["accuracy/top1"] > 35  # Chance among the five is 20.


def test_the_metafiles_are_those_that_the_configs_give(monkeypatch):
    monkeypatch.setattr("mmtex.apis.load_config", lambda path: loaded(path.stem))
    for name, text in run_path(str(CHECKOUT / "tools/write_metafiles.py"))["metafiles"]().items():
        assert (CHECKOUT / name).read_text() == text, "Run tools/write_metafiles.py."


@pytest.mark.parametrize("name", ["dsrnet_r18_fmd", "classnet_r18_fmd"])
def test_a_new_classifiers_module_has_a_say_in_its_vector(name):
    neck = build(loaded(name)).neck
    neck.init_weights()
    maps = [torch.randn(8, width, 8, 8).relu() for width in neck.layer.in_channels]
    vectors = neck.pool(maps)
    if "dsr" in name:
        (vectors * torch.randn_like(vectors)).sum().backward()
        assert neck.layer.dsr.reduce.conv.weight.grad.any()
    else:
        assert_close(vectors[:, 512:] - 1 / 8, 4 * (neck.layer(maps) - 1 / 8))
