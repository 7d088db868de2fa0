"""The published lists, with empty files under the names that they give."""

import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat, savemat

from mmtex import datasets
from mmtex.errors import UserError

pytestmark = pytest.mark.slow


def touch(root, names):
    paths = [Path(root, name) for name in names]
    for folder in {path.parent for path in paths}:
        folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        path.touch()


def sides(kind, root, **options):
    """Each side of a split, as paths and their classes. No image may be on both."""
    found = []
    for subset in ("train", "test"):
        data = kind(data_root=str(root), subset=subset, serialize_data=False, **options)
        classes = data.CLASSES
        found.append({x["img_path"]: classes[x["gt_label"]] for x in data.data_list})
        assert len(found[-1]) == len(data)
    assert not found[0].keys() & found[1].keys()
    return found


def listed(real_data, name, split=1):
    files = (real_data / "dsrnet_splits" / name).glob(f"*_{split}.txt")
    return [line.split(",")[0] for file in files for line in file.read_text().split()]


def test_fmd_tests_each_image_once(real_data):
    tested = Counter()
    for split in range(1, 11):
        train, test = sides(datasets.FMD, real_data / "FMD", split=split)
        assert len(train) == 900 and set(Counter(test.values()).values()) == {10}
        tested.update(test.keys())
    assert len(tested) == 1000
    halves = [sides(datasets.FMD, real_data / "FMD", split=k, protocol="halves") for k in (1, 2)]
    assert set(Counter(halves[0][1].values()).values()) == {50} and halves[0] != halves[1]


def test_minc(real_data):
    shutil.copytree(real_data / "minc-2500", "minc", ignore=shutil.ignore_patterns("images"))
    Path("minc").chmod(0o755)
    touch(
        "minc", [x for file in Path("minc/labels").glob("*1.txt") for x in file.read_text().split()]
    )
    for split in range(1, 6):
        train, test = sides(datasets.MINC2500, "minc", split=split)
        assert (len(train), len(test), len(set(test.values()))) == (51750, 5750, 23)
        assert all(f"/{name}/" in path for path, name in test.items())
    with pytest.raises(UserError, match="is listed but missing"):
        sides(datasets.MINC2500, real_data / "minc-2500")


def test_gtos_keeps_each_physical_sample_on_one_side(real_data):
    shutil.copytree(real_data / "gtos/labels", "gtos/labels")
    lines = [
        x
        for side in ("train", "test")
        for x in Path(f"gtos/labels/{side}1.txt").read_text().splitlines()
    ]
    folders = {line.split()[0].split("/")[1].upper(): int(line.split()[1]) for line in lines}
    touch("gtos/color_imgs", [f"{folder}/{view}.jpg" for folder in folders for view in "ab"])
    classes = datasets.GTOS("gtos", "train").CLASSES
    for split in range(1, 6):
        train, test = sides(datasets.GTOS, "gtos", split=split)
        assert len(train) + len(test) == 2 * 1809 and len(classes) == 39
        assert all(classes[folders[Path(p).parent.name] - 1] == name for p, name in train.items())
        first, second = ({re.search(r"SAMPLE\d+", p)[0] for p in side} for side in (train, test))
        assert not first & second


def test_gtos_mobile(real_data):
    touch("mobile", listed(real_data, "gtos-mobile"))
    train, test = sides(datasets.GTOSMobile, "mobile")
    assert (len(train), len(test), len(set(train.values()))) == (93945, 6066, 31)
    assert all(f"/{name}/" in path for path, name in test.items())
    assert len(datasets.GTOSMobile(256, data_root="mobile", subset="train")) == 93945 // 3


@pytest.mark.parametrize("train_samples", [1, 3])
def test_kth_keeps_each_physical_sample_on_one_side(real_data, train_samples):
    touch("kth", [*listed(real_data, "kth-tips2-b"), "README.txt", "wood/notes.pdf"])
    seen = set()
    for split in range(1, 5):
        train, test = sides(datasets.KTHTIPS2b, "kth", split=split, train_samples=train_samples)
        assert (len(train), len(test)) == (1188 * train_samples, 1188 * (4 - train_samples))
        first, second = ({Path(path).parent for path in side} for side in (train, test))
        assert not first & second and len(set(test.values())) == 11
        seen.add(frozenset(first))
    assert len(seen) == 4


def test_cub(real_data):
    shutil.copytree(real_data / "CUB_200_2011", "cub", ignore=shutil.ignore_patterns("images"))
    Path("cub").chmod(0o755)
    touch("cub/images", Path("cub/images.txt").read_text().split()[1::2])
    train, test = sides(datasets.CUB, "cub")
    assert (len(train), len(test), len(set(test.values()))) == (5994, 5794, 200)
    assert all(Path(path).parent.name[4:] == name for path, name in test.items())


@pytest.mark.parametrize("packaging", ["one folder", "two folders", "mirror"])
def test_cars(real_data, packaging):
    source = real_data / "stanford_cars"
    names = list(loadmat(source / "devkit/cars_meta.mat", simplify_cells=True)["class_names"])
    files = source / "devkit/cars_train_annos.mat", source / "cars_test_annos_withlabels.mat"
    rows = [loadmat(file, simplify_cells=True)["annotations"] for file in files]
    Path("cars/devkit").mkdir(parents=True)
    joined = [
        (f"car_ims/{side}{x['fname']}", x["class"], side) for side in (0, 1) for x in rows[side]
    ]
    if packaging != "two folders":
        fields = [(field, object) for field in ("relative_im_path", "class", "test")]
        savemat("cars/cars_annos.mat", {"annotations": np.array(joined, fields)})
    if packaging == "one folder":
        touch("cars", [row[0] for row in joined])
    else:
        shutil.copy(files[0], "cars/devkit")
        shutil.copy(files[1], "cars/devkit" if packaging == "mirror" else "cars")
        for folder, side in zip(("cars_train", "cars_test"), rows, strict=True):
            touch(
                Path("cars", folder, folder * (packaging == "mirror")), [x["fname"] for x in side]
            )
    for found, side in zip(sides(datasets.StanfordCars, "cars"), rows, strict=True):
        assert list(found.values()) == [names[x["class"] - 1] for x in side]
    assert [len(side) for side in rows] == [8144, 8041]


@pytest.mark.parametrize(
    "name, splits, sizes, classes",
    [
        ("fmd", 10, (900, 100), 10),
        ("dtd", 10, (5170, 470), 47),
        ("kth-tips2-b", 4, (3564, 1188), 11),
    ],
)
def test_dsrnets_own_lists(real_data, name, splits, sizes, classes):
    touch("root", listed(real_data, name))
    lists = str(real_data / "dsrnet_splits" / name / "{subset}_{split}.txt")
    train, test = sides(datasets.ImageList, "root", lists=lists)
    assert (len(train), len(test)) == sizes and len(set(test.values())) == classes
    assert all(f"/{label}/" in path for path, label in (train | test).items())
    assert datasets.ImageList(lists, data_root="root", subset="test").split_count == splits
