"""mmtex among the OpenMMLab tools and habits that people already have."""

from pathlib import Path

import mmpretrain
import numpy as np
import pytest
import torch
from mmengine.config import Config
from mmengine.registry import VISBACKENDS, init_default_scope
from mmengine.visualization import LocalVisBackend
from mmseg.apis import MMSegInferencer, inference_model, init_model
from PIL import Image
from toy_runs import (
    CHECKOUT,
    SMALL_BACKBONE,
    run,
    stock_folder,
    stored,
    write_classes,
    write_pairs,
    write_pores,
)

from mmtex import stack
from mmtex.apis import fit, load_config, load_model, plug, predict, register_models, test, train
from mmtex.errors import UserError

SCRATCH = {"train_dataloader.num_workers": 0, "train_dataloader.batch_size": 2}


def assert_mmseg_predicts_the_same(config, checkpoint, image):
    expected = predict(checkpoint, image).predictions[0].mask
    model = init_model(str(config), str(checkpoint), "cpu")
    inferencers = [MMSegInferencer(x, str(checkpoint), device="cpu") for x in (str(config), None)]
    for given in (image, np.array(Image.open(image).convert("RGB"))[..., ::-1].copy()):
        found = [inference_model(model, given).pred_sem_seg.data[0].numpy()]
        found += [inferencer(given)["predictions"] for inferencer in inferencers]
        assert all((x != expected).mean() < 1e-3 for x in found)
    return expected


def test_mmseg_opens_a_fitted_segmenter(fitted_segmenter):
    write_pores(Path("new"), 1, seed=1, size=(75, 110))
    config = fitted_segmenter.model.with_name("model_config.py")
    assert assert_mmseg_predicts_the_same(config, fitted_segmenter.model, "new/images/0.png").any()


def test_mmseg_opens_the_quick_start():
    result = train("pspnet_tiny_dsr_mosaics", iters=8, validate=False, cfg_options=SCRATCH)
    image = str(next(Path("data/mosaics/images").rglob("*.png")))
    config = CHECKOUT / "configs/dsr/pspnet_tiny_dsr_mosaics.py"
    assert_mmseg_predicts_the_same(config, result.checkpoint, image)


@pytest.mark.parametrize("name", ["pspnet_r50_dsr_ade20k", "pspnet_r18-c4_camvid", "segmentation"])
def test_mmsegs_inferencer_reads_an_image_for_every_kind_of_shipped_segmenter(name):
    Image.new("RGB", (30, 20)).save("image.png")
    init_default_scope("mmseg")
    pipeline = MMSegInferencer.__new__(MMSegInferencer)._init_pipeline(load_config(name))
    assert pipeline("image.png")["data_samples"].ori_shape == (20, 30)


def test_mmpretrain_opens_a_fitted_classifier_after_mmseg_has_run():
    write_classes(Path("set"), {"a": 3, "b": 3})
    fit("set", "model.pth", quick=True, **SMALL_BACKBONE)
    expected = predict("model.pth", "set/b/0.png").predictions[0]
    init_default_scope("mmseg")
    (found,) = mmpretrain.ImageClassificationInferencer("model_config.py", "model.pth")(
        "set/b/0.png"
    )
    assert found["pred_class"] == expected.label
    assert found["pred_scores"] == pytest.approx(expected.scores, abs=1e-5)


def test_fitting_leaves_a_users_file_of_the_configs_name_alone():
    write_classes(Path("set"), {"a": 3, "b": 3})
    Path("model_config.py").write_text("mine")
    fit("set", "model.pth", quick=True, **SMALL_BACKBONE)
    assert Path("model_config.py").read_text() == "mine"


def test_mmpretrains_inference_model_takes_a_shipped_name():
    register_models()
    Image.new("RGB", (30, 20)).save("image.png")
    found = mmpretrain.inference_model("gap_r18_fmd", "image.png", pretrained=False)
    assert len(found["pred_scores"]) == 10


PURE_PYTHON = """
from mmcv.transforms import LoadImageFromFile
from mmengine.dataset import DefaultSampler
from mmseg.datasets import BaseSegDataset, LoadAnnotations, PackSegInputs
from mmseg.models import EncoderDecoder, FCNHead, ResNet, SegDataPreProcessor
from torch.nn import BatchNorm2d
from torch.optim import SGD

default_scope = None
model = dict(
    type=EncoderDecoder,
    data_preprocessor=dict(type=SegDataPreProcessor, size=(32, 32)),
    backbone=dict(type=ResNet, depth=18, stem_channels=4, base_channels=4),
    decode_head=dict(
        type=FCNHead, in_channels=32, channels=4, num_classes=3, norm_cfg=dict(type=BatchNorm2d)
    ),
    test_cfg=dict(mode="whole"),
)
train_dataloader = test_dataloader = dict(
    batch_size=2,
    sampler=dict(type=DefaultSampler),
    dataset=dict(
        type=BaseSegDataset,
        data_root="set",
        img_suffix=".png",
        data_prefix=dict(img_path="images/train", seg_map_path="masks/train"),
        metainfo=dict(classes=("a", "b", "c")),
        pipeline=[
            dict(type=LoadImageFromFile), dict(type=LoadAnnotations), dict(type=PackSegInputs)
        ],
    ),
)
test_cfg, test_evaluator = dict(), dict(type="mmseg.IoUMetric")
optim_wrapper = dict(optimizer=dict(type=SGD, lr=0.01))
train_cfg = dict(by_epoch=True, max_epochs=1)
"""


def test_a_pure_python_config_trains_predicts_and_takes_dsr():
    write_pairs(Path("set"), {"train": 2})
    Path("pure.py").write_text(PURE_PYTHON)
    result = train("pure.py")
    (found,) = predict(result.work_dir, "set/images/train/0.png").predictions
    assert found.mask.shape == (32, 32)
    plugged = train(plug("pure.py", "new.py", size=(64, 64)).config, load_from=result.checkpoint)
    assert type(load_model(plugged.work_dir).module.neck).__name__ == "DSRNeck"

    checkpoint = stored(result.checkpoint)  # As mmengine's own runner stores such a config.
    checkpoint["meta"]["cfg"] = text = Config.fromfile("pure.py").pretty_text
    torch.save(checkpoint, "paths.pth")
    assert (predict("paths.pth", "set/images/train/0.png").predictions[0].mask == found.mask).all()
    for other in ("torch.load", "mmengine.utils.install_package", "mmtex.__main__.x", "os.system"):
        checkpoint["meta"]["cfg"] = text.replace("mmseg.models.ResNet", other)
        torch.save(checkpoint, "paths.pth")
        with pytest.raises(UserError, match=f"names {other}"):
            load_model("paths.pth")


def child(segmenter, text):
    Path("child.py").write_text(f"_base_ = [{str(segmenter)!r}]\n{text}\n")
    return "child.py"


PLUGIN = "dict(cfg=dict(type='mmtex.DSR', postfix='%s'), position='after_conv2', stages=%s)"
TWO_PLUGINS = f"[{PLUGIN % (1, (0, 0, 1, 1))}, {PLUGIN % (2, (0, 0, 0, 1))}]"


@pytest.mark.parametrize(
    "text, message",
    [
        (f"model = dict(backbone=dict(depth=50, plugins={TWO_PLUGINS}))", "never train the first"),
        (f"model = dict(backbone=dict(depth=34, plugins={TWO_PLUGINS}))", "depth is 34.*DSRNeck"),
        ("model = dict(data_preprocessor=dict(size_divisor=32))", "both size and size_divisor"),
        (
            "optim_wrapper = dict(optimizer=dict(type='adamw'))",
            "optimizer.type.*nearest is 'AdamW'",
        ),
        ("fp16 = dict(loss_scale=512.0)", "`fp16` on line 2.*--amp"),
        ("lr_config = dict(policy='poly')", "`lr_config`.*param_scheduler"),
        ("optimizer = dict(type='SGD', lr=0.1)", "`optimizer`.*optim_wrapper"),
    ],
)
def test_a_mistake_is_named_with_what_to_write(segmenter, text, message):
    with pytest.raises(UserError, match=message):
        train(child(segmenter, text))


def test_an_outdated_name_that_is_only_a_variable_is_allowed(segmenter):
    text = "data = 'elsewhere'\ntrain_dataloader = dict(dataset=dict(data_root=data))"
    assert load_config(child(segmenter, text)).train_dataloader.dataset.data_root == "elsewhere"


def test_outdated_keys_pass_in_a_clone_of_a_stock_config_but_not_in_a_whole_one_of_ones_own():
    (stock,) = stock_folder("mmseg").glob("configs/mobilenet_v3/mobilenet-v3-d8_lraspp*.py")
    Path(stock.name).write_text("runner = dict(type='IterBasedRunner')")
    assert "runner" in load_config(stock.name)
    Path("whole.py").write_text(load_config("pspnet_tiny_mosaics").pretty_text + "fp16 = dict()")
    with pytest.raises(UserError, match="`fp16`"):
        load_config("whole.py")


@VISBACKENDS.register_module(force=True)
class LikeMLflow(LocalVisBackend):
    """Whatever it is told after it has been closed starts another run."""

    def close(self):
        with Path("runs.txt").open("a") as file:
            file.write("run\n")


def test_a_visualizer_is_closed_once_for_each_run(segmenter):
    options = {"visualizer.vis_backends": [dict(type="LikeMLflow")]}
    result = train(segmenter, iters=1, cfg_options=options)
    assert Path("runs.txt").read_text() == "run\n"
    test(segmenter, result.checkpoint, cfg_options=options)
    assert Path("runs.txt").read_text() == "run\n" * 2


def test_the_best_checkpoint_has_a_name(segmenter, trained):
    options = {"default_hooks.checkpoint.save_best": "mIoU", "train_cfg.val_interval": 2}
    train(segmenter, work_dir="run", cfg_options=options)
    assert load_model("run/best").checkpoint == next(Path("run").glob("best_mIoU_iter_*.pth"))
    with pytest.raises(UserError, match="save_best=auto"):
        load_model(trained.work_dir / "best")


def test_a_toolbox_that_refuses_its_mmcv_gets_the_line_that_mends_it(monkeypatch):
    def refuse(name):
        raise AssertionError("MMCV==2.2.0 is used but incompatible. Please install mmcv>=2.0.0rc4.")

    monkeypatch.setattr(stack, "import_module", refuse)
    with pytest.raises(UserError, match=r"(?s)MMCV==2.2.0.*onedl-mmcv.*mmcv==2.1.0") as caught:
        stack.require("mmseg")
    assert "rc4" not in str(caught.value)


@pytest.mark.slow
def test_no_command_prints_upstreams_remark_about_an_add_on(fitted_segmenter, trained_classifier):
    imports = "import mmtex.apis as apis; [getattr(apis, name) for name in apis.__all__]"
    models = [str(fitted_segmenter.model), str(trained_classifier.work_dir)]
    opening = f"[apis.load_model(x) for x in {models}]"
    assert run("-c", f"{imports}; {opening}").stdout == ""
