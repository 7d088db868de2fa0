"""The custom configs and the data check, through the commands."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from toy_runs import stored, write_classes, write_pairs

from mmtex.apis import check_data, load_model, test, train
from mmtex.cli.main import main
from mmtex.datasets import SegmentationFolder
from mmtex.datasets.audit import survey
from mmtex.datasets.specks import find_speck_limits
from mmtex.errors import UserError

SMALL_CLASSIFIER = {"model.backbone.name": "test_resnet", "model.backbone.init_cfg": None}
SMALL_CLASSIFIER |= {f"{x}_dataloader.num_workers": 0 for x in ("train", "val", "test")}


@pytest.fixture
def pairs():
    root = write_pairs(Path("set"), {"train": 6, "val": 3})
    (root / "classes.txt").write_text("dark\ngrey\nlight [b]\n")
    return root


def test_a_classifier_takes_its_classes_from_the_data_and_keeps_them():
    write_classes(Path("set"), {"a": 5, "it's b": 5, "c": 5})
    result = train("classification", data_root="set", epochs=1, cfg_options=SMALL_CLASSIFIER)
    assert stored(result.checkpoint)["meta"]["dataset_meta"]["classes"] == ("a", "c", "it's b")

    def score(root):
        return test("classification", result.work_dir, data_root=root, cfg_options=SMALL_CLASSIFIER)

    assert score("set") == result.metrics
    scores = []
    for name in ("a", "c", "it's b"):  # One image under each name: exactly one is its prediction.
        write_classes(Path(name, "test"), {name: 1}, seed=1)
        scores.append(score(name)["accuracy/top1"])
    assert sorted(scores) == [0, 0, 100]
    for number in range(5):  # These change the folds.
        Path(f"set/a/{number}.png").rename(f"set/a/{(number + 1) % 5}.PNG")
    with pytest.raises(UserError, match="was trained on"):
        score("set")


def test_a_segmenter_trains_from_its_folder_with_a_mask_that_is_all_ignore(pairs):
    for path in [*list(pairs.glob("masks/train/*"))[2:], pairs / "masks/val/0.png"]:
        Image.new("L", (32, 32), 255).save(path)
    small = {
        "model.backbone": dict(base_channels=2, stem_channels=2, init_cfg=None),
        "model.neck.in_channels": 64,
        "model.decode_head": dict(in_channels=64, channels=4),
        "model.auxiliary_head": dict(in_channels=32, channels=4),
        "model.data_preprocessor.size": (32, 32),
        "train_dataloader.dataset.pipeline.3.crop_size": (32, 32),
        "val_dataloader.dataset.pipeline.1.scale": (32, 32),
    }
    small = {
        f"{k}.{name}" if name else k: x
        for k, v in small.items()
        for name, x in (v.items() if isinstance(v, dict) else [("", v)])
    }
    result = train("segmentation_pspnet", data_root=pairs, iters=6, batch_size=2, cfg_options=small)
    assert len(stored(result.checkpoint)["state_dict"]["decode_head.conv_seg.bias"]) == 3
    assert np.isfinite(result.metrics["mIoU"]) and (result.work_dir / "predictions.png").exists()


def test_the_default_segmenter_takes_a_backbone_and_a_crop_by_one_option_each(pairs):
    options = {"recipe.images": 5e5, "recipe.iters": 4, "train_cfg.max_iters": 4}
    options |= {f"{x}_dataloader.num_workers": 0 for x in ("train", "val")}
    small = dict(backbone="test_vit", backbone_weights="none", crop_size=32, cfg_options=options)
    result = train("segmentation", data_root=pairs, **small)
    model = load_model(result.work_dir)
    assert result.checkpoint.name == "iter_2.pth" and np.isfinite(result.metrics["mIoU"])
    assert model.module.backbone.name == "test_vit"
    assert model.speck_limits == find_speck_limits(SegmentationFolder(str(pairs), "train"))
    assert any(model.speck_limits)
    assert model.module.data_preprocessor.size == (32, 32)
    assert model.config.train_dataloader.dataset.pipeline[2].crop_size == (32, 32)
    with pytest.raises(UserError, match="--backbone needs a config with one timm backbone"):
        train("segmentation_pspnet", backbone="test_vit")


def test_the_check_lists_every_fault_and_training_stops_on_them(pairs, capsys):
    command = ["data", "check", "segmentation", "--data-root", "set"]
    assert main(command) == 0
    assert ["light", "[b]", "6", "3"] in [
        line.split() for line in capsys.readouterr().out.splitlines()
    ]

    Path("set/images/train/0.png").write_bytes(Path("set/images/train/0.png").read_bytes()[:999])
    Path("set/masks/train/1.png").unlink()
    Image.new("L", (32, 31)).save("set/masks/train/2.png")
    Image.new("L", (32, 32), 9).save("set/masks/val/1.png")
    Image.open("set/images/train/3.png").save("set/images/val/0.bmp")
    Path("set/images/val/0.png").unlink()
    assert main(command) == 1
    out = capsys.readouterr().out
    for fault in (
        "train/0.png cannot be read",
        "train/1.png has no mask",
        "train/2.png is 32 x 31",
        "val/1.png holds the value 9",
        "val/0.bmp is the training image set/images/train/3.png",
        "Faults: 5.",
    ):
        assert fault in out
    assert main(["train", "segmentation", "--data-root", "set", "--backbone-weights", "none"]) == 1
    error = capsys.readouterr().err
    assert "train/0.png cannot be read" in error and "2 more faults" in error
    assert not list(Path("work_dirs").rglob("*.pth"))


def test_an_empty_class_is_listed():
    write_classes(Path("set"), {"a": 5, "b": 5, "empty": 0})
    report = check_data("classification", data_root="set")
    assert report.counts == {"train": [4, 4, 0], "val": [1, 1, 0]} and not report.faults
    assert "train data has no image of 1 class: empty" in report.warnings[0]


def test_mmsegs_own_data_set_of_0_and_255_is_refused(segmenter, pairs):
    for path in pairs.glob("masks/*/*"):
        Image.fromarray((np.asarray(Image.open(path)) % 2 * 255).astype(np.uint8)).save(path)
    with pytest.raises(UserError, match="fewer than two classes.*SegmentationFolder"):
        train(segmenter, data_root=pairs)


def test_a_second_check_reads_only_what_changed(pairs, monkeypatch):
    monkeypatch.setattr(survey, "_WORTH_PROCESSES", 4)
    first, read, describe = check_data("segmentation", data_root=pairs), [], survey._describe_image
    monkeypatch.setattr(survey, "_describe_image", lambda path: read.append(path) or describe(path))
    Image.new("RGB", (32, 32)).save("set/images/train/4.png")
    assert check_data("segmentation", data_root=pairs) == first
    assert read == ["set/images/train/4.png"]


def test_an_interrupted_check_keeps_what_it_has_read(pairs, monkeypatch):
    read, describe = [], survey._describe_image

    def interrupted(path):
        read.append(path)
        if len(read) == 4:
            raise KeyboardInterrupt
        return describe(path)

    monkeypatch.setattr(survey, "_describe_image", interrupted)
    with pytest.raises(KeyboardInterrupt):
        check_data("segmentation", data_root=pairs)
    check_data("segmentation", data_root=pairs)
    assert len(read) == 6 + 3 + 1
