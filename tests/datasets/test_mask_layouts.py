"""Where people keep their masks, and what is held out when they keep no validation folder."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mmtex.apis import check_data
from mmtex.datasets import SegmentationFolder
from mmtex.datasets.wrappers import samples_of
from mmtex.errors import UserError


def write_pair(image, mask, seed, size=(24, 32)):
    random = np.random.default_rng(seed)
    for path, top in ((Path("set", image), 256), (Path("set", mask), 2)):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(top, size=size, dtype=np.uint8)).save(path)


def pairs(subset, **options):
    samples = samples_of(SegmentationFolder("set", subset, **options))
    keys = "img_path", "seg_map_path"
    return [tuple(Path(x[key]).relative_to("set").as_posix() for key in keys) for x in samples]


@pytest.mark.parametrize(
    "image, mask",
    [
        ("images/{s}/{n}.jpg", "masks/{s}/{n}.png"),
        ("{s}/images/{n}.tif", "{s}/labels/{n}.tif"),
        ("{s}/{n}.png", "{s}annot/{n}.png"),
        ("{s}/{n}.tif", "{s}_annot/{n}_mask.tif"),
        ("Images/{s}/{n}.JPG", "Annotations/{s}/{n}_label.png"),
        ("{s}/{n}.jpg", "{s}/{n}.png"),
        ("{s}/{n}.png", "{s}/{n}_mask.png"),
        ("wrapper/{s}/images/{n}.png", "wrapper/{s}/masks/{n}.png"),
    ],
)
def test_each_layout_pairs_its_files(image, mask):
    expected = {"train": [], "val": []}
    for n, subset in enumerate(["train", "train", "val"]):
        expected[subset].append((image.format(s=subset, n=n), mask.format(s=subset, n=n)))
        write_pair(*expected[subset][-1], seed=n)
    assert {subset: pairs(subset) for subset in expected} == expected


def test_voc_goes_by_its_lists():
    for n in range(3):
        write_pair(f"JPEGImages/{n}.jpg", f"SegmentationClass/{n}.png", n)
    Path("set/SegmentationClass/2.png").unlink()
    Path("set/ImageSets/Segmentation").mkdir(parents=True)
    Path("set/ImageSets/Segmentation/train.txt").write_text("1\n")
    Path("set/ImageSets/Segmentation/val.txt").write_text("0\n")
    assert pairs("train") == [("JPEGImages/1.jpg", "SegmentationClass/1.png")]
    assert pairs("val") == [("JPEGImages/0.jpg", "SegmentationClass/0.png")]


def test_the_splits_hold_out_every_image_once_and_keep_a_group_together():
    for n in range(20):
        write_pair(f"images/part{n // 2}_{n}.png", f"masks/part{n // 2}_{n}.png", n)
    held_out = []
    for split in range(1, 6):
        train, val = (pairs(x, split=split, groups=r"part\d+") for x in ("train", "val"))
        assert (len(train), len(val)) == (16, 4)
        assert not {x.split("_")[0] for x, _ in train} & {x.split("_")[0] for x, _ in val}
        held_out += val
    assert len(set(held_out)) == 20


def test_a_folder_with_no_labels_says_what_it_has():
    write_pair("day1/a.png", "day2/b.png", 0)
    with pytest.raises(UserError, match=r"No labels .*\(1 in day1/, 1 in day2/\)"):
        pairs("train")


def test_copies_in_training_are_one_fault_and_the_list_of_them_mends_it():
    for n, seed in enumerate([0, 1, 2, 2, 3]):
        write_pair(f"images/train/{n}.png", f"masks/train/{n}.png", seed)
    for seed in (2, 3):
        write_pair(f"images/val/{seed}.png", f"masks/val/{seed}.png", seed)
    report = check_data("segmentation", data_root="set")
    assert len(report.faults) == 1 and "leave_out.txt" in report.faults[0]
    report.copies_file.rename("set/leave_out.txt")
    report = check_data("segmentation", data_root="set")
    assert not report.faults and "3 images in leave_out.txt left out" in report.reading
    assert [image for image, _ in pairs("train")] == ["images/train/0.png", "images/train/1.png"]
    assert Image.open(report.picture).width > 32


def test_an_image_too_thin_to_resize_is_named():
    write_pair("images/train/thin.png", "masks/train/thin.png", 0, size=(2, 9000))
    write_pair("images/val/a.png", "masks/val/a.png", 1)
    (fault,) = check_data("segmentation_pspnet", data_root="set").faults
    assert "thin.png is 9000 x 2" in fault
