import shutil
from pathlib import Path

import pytest
from mmpretrain.datasets import CustomDataset
from toy_runs import write_classes

from mmtex.datasets import ImageFolder
from mmtex.errors import UserError


def listed(root, subset, **options):
    data = ImageFolder(data_root=root, subset=subset, serialize_data=False, **options)
    return [
        (Path(x["img_path"]).name, data.CLASSES[x["gt_label"]], x["gt_label"])
        for x in data.data_list
    ]


@pytest.mark.parametrize("held_out", ["val", "test", "Validation"])
def test_a_class_missing_from_one_side_shifts_no_label(held_out):
    write_classes(Path("set/train"), {"a": 1, "b": 1, "c": 1})
    write_classes(Path("set", held_out), {"a": 1, "c": 1})
    assert listed("set", "val") == listed("set", "test") == [("0.png", "a", 0), ("0.png", "c", 2)]
    assert CustomDataset(f"set/{held_out}").get_gt_labels().tolist() == [0, 1]


def test_clutter_wrappers_and_links_change_nothing():
    counts = {"oak wood": 6, "石": 5, "train": 5}
    write_classes(Path("clean"), counts)
    root = write_classes(Path("messy/my data"), counts)
    for name in ("__MACOSX/a/._0.png", ".ipynb_checkpoints/0.png", "石/.ipynb_checkpoints/0.png"):
        (root / name).parent.mkdir(parents=True)
        (root / name).touch()
    for name in (
        "README.md",
        ".DS_Store",
        "石/Thumbs.db",
        "石/._0.png",
        "石/README.txt",
        "../.DS_Store",
    ):
        (root / name).touch()
    for name in ("oak wood", "石/1.png"):
        (root / name).symlink_to(Path(shutil.move(root / name, Path(name).name)).absolute())
    (root / "石/loop").symlink_to(".")
    for subset in ("train", "val"):
        assert listed("messy", subset) == listed("clean", subset)


def test_the_folds_cover_every_image_once_and_keep_copies_together():
    root = write_classes(Path("set"), {"a": 10, "b": 5})
    for index in range(4):
        shutil.copy(root / "a/0.png", root / f"a/copy {index}.png")
    folds = [listed("set", "val", split=k) for k in range(1, 6)]
    assert len({x for fold in folds for x in fold}) == sum(map(len, folds)) == 19
    assert sorted(map(len, folds)) == [3, 3, 3, 3, 7]
    assert not set(folds[1]) & set(listed("set", "train", split=2))


@pytest.mark.parametrize(
    "root, message", [("nowhere", "is not a folder"), ("one", "fewer than two")]
)
def test_a_wrong_folder_gets_the_layout(root, message):
    write_classes(Path("one"), {"a": 2})
    with pytest.raises(UserError, match=f"{message}.*train/<class>"):
        listed(root, "train")
