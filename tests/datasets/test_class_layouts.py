"""Where a classifier's classes come from."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mmtex.config.datasets import build_dataset
from mmtex.config.loading import load_config
from mmtex.datasets import ImageFolder
from mmtex.errors import UserError


def write(*names, shades=256):
    for name in names:
        (path := Path("set", name)).parent.mkdir(parents=True, exist_ok=True)
        random = np.random.default_rng(list(name.encode()))
        Image.fromarray(random.integers(shades, size=(16, 16), dtype=np.uint8)).save(path)


def classed():
    dataset = ImageFolder(data_root="set", subset="train", hold_out=False)
    return {path: dataset.CLASSES[label] for path, label in dataset.all_samples}


def test_images_and_masks_are_not_two_classes():
    write("images/a.png", "images/b.png")
    write("masks/a.png", "masks/b.png", shades=2)
    with pytest.raises(UserError, match="images with masks.*mmtex train segmentation"):
        classed()


@pytest.mark.parametrize("other", ["test", "unlabelled"])
def test_a_flat_folder_beside_the_training_classes_is_no_class(other):
    write("train/oak/1.png", "train/ash/2.png", f"{other}/3.png")
    assert classed() == {"train/ash/2.png": "ash", "train/oak/1.png": "oak"}


@pytest.mark.parametrize("mask, shades", [("1.png", 2), ("1_mask.png", 256)])
def test_masks_are_never_photographs(mask, shades):
    write("oak/Imgs/1.jpg", "ash/Imgs/1.jpg")
    write(f"oak/Imgs/{mask}", f"ash/Imgs/{mask}", shades=shades)
    assert classed() == {"ash/Imgs/1.jpg": "ash", "oak/Imgs/1.jpg": "oak"}


def test_classes_come_from_file_names_but_not_from_a_camera_s():
    write("IMG_1.jpg", "IMG_2.jpg", "DSC_1.jpg", "DSC_2.jpg")
    with pytest.raises(UserError, match="nothing else names its classes"):
        classed()
    for path in Path("set").iterdir():
        path.rename(f"set/{path.name.replace('IMG', 'rolled-in_scale').replace('DSC', 'pit')}")
    assert list(classed().values()) == ["pit", "pit", "rolled-in_scale", "rolled-in_scale"]


@pytest.mark.parametrize(
    "table",
    [
        "a.png,oak\nb.png,ash",
        'file,note,class\na.png,"two\nlines",oak\nb.png,,ash',
        "\ufefffile;note;class\r\nphotos\\a.png;x;oak\r\nphotos\\b.png;y;ash\r\n;;\r\n",
        'label\timage\n"oak"\ta\n"ash"\tb\n',
    ],
)
def test_classes_come_from_a_table(table):
    write("photos/a.png", "photos/b.png")
    Path("set/labels.csv").write_bytes(table.encode())
    assert classed() == {"photos/a.png": "oak", "photos/b.png": "ash"}


def test_a_table_that_names_a_missing_image_is_refused():
    write("a.png", "b.png")
    Path("set/labels.csv").write_text("a.png,oak\nb.png,ash\nc.png,ash")
    with pytest.raises(UserError, match="lists the image 'c.png', which is not in its folder"):
        classed()


def test_the_classification_config_sees_a_chip_at_the_edge():
    plate = np.zeros((100, 400), np.uint8)
    plate[:8, :8] = 255
    for name in ("chipped", "sound"):
        Path("set/val", name).mkdir(parents=True)
        Image.fromarray(plate).save(f"set/val/{name}/1.png")
    dataset = build_dataset(load_config("classification", data_root="set"), "val")
    assert dataset[0]["inputs"][:, 0, 0].tolist() == [255] * 3


def test_folders_named_for_subsets_are_never_classes():
    write(*(f"{top}/{name}/1.png" for top in ("seg_train", "seg_test") for name in ("ash", "oak")))
    with pytest.raises(UserError, match="seg_train/ and seg_test/ in set look like subsets"):
        classed()
    Path("set/seg_train").rename("set/training_set")
    Path("set/seg_test").rename("set/test_set")
    assert classed() == {"training_set/ash/1.png": "ash", "training_set/oak/1.png": "oak"}


def test_a_class_spelled_otherwise_in_the_test_folder_is_named():
    write("train/Oak/1.png", "train/ash/2.png", "test/oak/3.png", "test/ash/4.png")
    with pytest.raises(UserError, match="the classes 'Oak' and 'oak'"):
        classed()


def test_a_table_gives_subsets_and_a_sample_submission_gives_nothing():
    write("a.png", "b.png", "c.png", "d.png")
    rows = "file,label,split", "a.png,oak,train", "b.png,ash,train", "c.png,oak,test"
    Path("set/labels.csv").write_text("\n".join(rows))
    Path("set/sample_submission.csv").write_text("file,label\nd.png,oak")
    assert classed() == {"a.png": "oak", "b.png": "ash"}


def test_a_table_that_disagrees_with_the_folders_is_mentioned():
    write("day1/a.png", "day2/b.png")
    Path("set/labels.csv").write_text("file,label\na.png,oak\nb.png,ash")
    dataset = ImageFolder(data_root="set", subset="train", hold_out=False)
    assert "not the classes in labels.csv" in dataset.metainfo["caveat"]
