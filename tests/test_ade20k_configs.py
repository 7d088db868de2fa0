import numpy as np
import pytest
import timm
import torch
from mmengine import Config
from mmengine.dataset import pseudo_collate
from mmengine.registry import MODELS, init_default_scope
from safetensors.torch import load_file, save_file
from torch.testing import assert_close
from toy_runs import stock_folder, stored

from mmtex.apis import load_config, train
from mmtex.checkpoints import matching
from mmtex.checkpoints.sources import locate
from mmtex.config.datasets import build_dataset


def stock(family):
    name = f"{family}/{family}_r50-d8_4xb4-160k_ade20k-512x512.py"
    cfg = Config.fromfile(stock_folder("mmseg") / "configs" / name)
    cfg.model.pretrained = None
    return cfg


def build(cfg):
    init_default_scope("mmseg")
    model = MODELS.build(cfg.model)
    model.eval()
    return model


@pytest.mark.parametrize("family", ["pspnet", "encnet"])
class TestEachFamily:
    @pytest.mark.parametrize("backbone", ["r50", "r50-v1c"])
    def test_the_baseline_differs_only_in_dsr(self, family, backbone):
        with_dsr = load_config(f"{family}_{backbone}_dsr_ade20k").to_dict()
        assert with_dsr["model"].pop("neck")["type"] == "mmtex.DSRNeck"
        assert with_dsr == load_config(f"{family}_{backbone}_ade20k").to_dict()

    def test_the_recipe_is_mmsegs(self, family):
        ours, theirs = load_config(f"{family}_r50_dsr_ade20k"), stock(family)
        assert ours.optim_wrapper.optimizer == theirs.optim_wrapper.optimizer
        assert (ours.param_scheduler, ours.train_cfg) == (theirs.param_scheduler, theirs.train_cfg)
        assert ours.recipe.batch_size == 4 * theirs.train_dataloader.batch_size
        theirs.model.data_preprocessor.type = "mmtex.SegDataPreProcessor"
        assert ours.model.data_preprocessor == theirs.model.data_preprocessor

    def test_mmsegs_checkpoints_give_the_same_logits_with_a_new_dsr(self, family):
        ours, theirs = build(load_config(f"{family}_r50-v1c_dsr_ade20k")), build(stock(family))
        account = matching.load_for_fine_tuning(ours, theirs.state_dict(), "published")
        assert account == "published; new: neck"
        x = torch.randn(1, 3, 48, 64)
        with torch.no_grad():
            assert_close(ours(x), theirs(x), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("backbone, twin", [("r50", "resnet50"), ("r50-v1c", "resnet50c")])
def test_timms_weights_give_timms_features(backbone, twin):
    reference = timm.create_model(twin, zero_init_last=False).eval()
    save_file(reference.state_dict(), "weights.safetensors")
    cfg = load_config(f"pspnet_{backbone}_ade20k").model.backbone
    cfg.update(strides=(1, 2, 2, 2), dilations=(1, 1, 1, 1))
    cfg.init_cfg.checkpoint = "weights.safetensors"
    model = build(Config({"model": cfg}))
    matching.initialise(model)
    x = torch.randn(1, 3, 64, 64)
    with torch.no_grad():
        assert_close(model(x)[-1], reference.forward_features(x))


@pytest.mark.slow
@pytest.mark.parametrize("family", ["pspnet", "encnet"])
def test_trains_on_real_images_from_the_hubs_weights(family, real_data, capsys):
    small = {
        "model.data_preprocessor.size": (96, 96),
        "train_dataloader.dataset.pipeline.3.crop_size": (96, 96),
        "val_dataloader.dataset.pipeline.1.scale": (256, 64),
        "val_dataloader.dataset.indices": 2,
    }
    root = real_data / "ADEChallengeData2016"
    name = f"{family}_r50_dsr_ade20k"
    result = train(name, data_root=root, iters=2, batch_size=2, cfg_options=small)
    assert "backbone from hf://timm/resnet50.tv_in1k\n" in capsys.readouterr().out
    assert {"aAcc", "mIoU"} <= result.metrics.keys()
    state = stored(result.checkpoint)["state_dict"]
    pretrained = load_file(locate("hf://timm/resnet50.tv_in1k"))["layer4.2.conv2.weight"]
    assert_close(state["backbone.layer4.2.conv2.weight"], pretrained, rtol=0, atol=5e-3)
    assert state["neck.blocks.0.expand.norm.weight"].any()


@pytest.mark.slow
def test_the_pipeline_gives_mmsegs_batches_from_the_same_seed(real_data):
    batches = []
    for cfg in (load_config("pspnet_r50_dsr_ade20k"), stock("pspnet")):
        dataset = build_dataset(
            load_config(cfg, data_root=real_data / "ADEChallengeData2016"), "train"
        )
        np.random.seed(0)
        samples = pseudo_collate([dataset[index % 7] for index in range(21)])
        batch = build(Config({"model": cfg.model.data_preprocessor}))(samples, True)
        batches.append((batch["inputs"], [x.gt_sem_seg.data for x in batch["data_samples"]]))
    assert_close(*batches, rtol=0, atol=0)
