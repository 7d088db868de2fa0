"""The files of labelling tools. Each draws the same crack, which numpy slices give too."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mmtex import datasets
from mmtex.datasets.audit.check import check_datasets
from mmtex.datasets.io import text_files
from mmtex.errors import UserError

HEIGHT, WIDTH = 16, 32
CRACK = np.zeros((HEIGHT, WIDTH), np.uint8)
CRACK[4:9, 8:25] = 1
CORNERS = [[8, 4], [24, 4], [24, 8], [8, 8]]
COLUMN_RUNS = [8 * 16 + 4, *[5, 11] * 16, 5, 7 + 7 * 16]


def labelme(shape_type, points):
    shape = {"label": "crack", "shape_type": shape_type, "points": points}
    content = {"shapes": [shape], "imagePath": "..\\old\\a.png"}
    return {"images/a.json": json.dumps(content | {"imageHeight": HEIGHT, "imageWidth": WIDTH})}


def coco(segmentation, category=7):
    images = [
        {"id": n, "file_name": f"{name}.png", "height": HEIGHT, "width": WIDTH}
        for n, name in enumerate("ab")
    ]
    shape = {"image_id": 0, "category_id": category, "segmentation": segmentation}
    content = {"images": images, "annotations": [shape | {"bbox": [8, 4, 16, 4]}]}
    return {"coco.json": json.dumps(content | {"categories": [{"id": 7, "name": "crack"}]})}


def compressed_runs():
    from pycocotools import mask

    return mask.encode(np.asfortranarray(CRACK))["counts"].decode()


def cvat(shape):
    size = f'width="{WIDTH}" height="{HEIGHT}"'
    images = (
        f'<image name="a.png" {size}><{shape} label="crack"/></image><image name="b.png" {size}/>'
    )
    return {"annotations.xml": f"<annotations>{images}</annotations>"}


def yolo(line):
    return {"labels/a.txt": line, "labels/b.txt": "", "data.yaml": "names: [pit, crack]"}


def opened(files):
    root = Path("set/test")
    for name in ("images", "labels"):
        (root / name).mkdir(parents=True, exist_ok=True)
    for name in "ab":
        Image.new("RGB", (WIDTH, HEIGHT)).save(root / f"images/{name}.png")
    for name, text in files.items():
        (root.parent if name.endswith(".yaml") else root).joinpath(name).write_text(text)
    pipeline = [datasets.LoadImageFromFile(), datasets.LoadAnnotations()]
    return datasets.SegmentationFolder("set", "test", pipeline=pipeline)


@pytest.mark.parametrize(
    "files",
    [
        labelme("polygon", CORNERS),
        labelme("rectangle", [[24, 8], [8, 4]]),
        coco([[8, 4, 25, 4, 25, 9, 8, 9]]),  # COCO's points are the corners of pixels.
        coco({"size": [HEIGHT, WIDTH], "counts": COLUMN_RUNS}),
        coco({"size": [HEIGHT, WIDTH], "counts": compressed_runs()}),
        coco([]),
        cvat('polygon points="8,4;24,4;24,8;8,8"'),
        cvat('box xtl="8" ytl="4" xbr="24" ybr="8"'),
        cvat('mask left="8" top="3" width="17" height="6" rle="17, 85"'),
        yolo("1 0.25 0.25 0.75 0.25 0.75 0.5 0.25 0.5\n"),
        yolo("1 0.5 0.375 0.5 0.25"),
    ],
)
def test_each_format_draws_the_crack_and_an_image_with_no_shape_is_sound(files):
    dataset = opened(files)
    assert dataset.metainfo["classes"] == ("background", "crack")
    np.testing.assert_equal([x["gt_seg_map"] for x in (dataset[0], dataset[1])], [CRACK, 0 * CRACK])
    assert not check_datasets({"test": dataset}).faults


def test_shapes_may_be_scribbles():
    dataset = opened(labelme("polygon", CORNERS) | {"../classes.txt": "pit\ncrack\nignore = rest"})
    np.testing.assert_array_equal(dataset[0]["gt_seg_map"], np.where(CRACK, 1, 255))


@pytest.mark.parametrize(
    "files, message",
    [
        ({"images/a.json": '{"shapes": ['}, "a.json cannot be read"),
        (labelme("polygon", CORNERS[:2]), "needs 3 or more points"),
        (labelme("cuboid", CORNERS), "of the type 'cuboid'"),
        (coco([], category=8), "the image a.png: the category 8 is not listed"),
        (coco({"size": [HEIGHT, WIDTH], "counts": [3, 4]}), "runs do not add up"),
        (labelme("polygon", [[1, None], *CORNERS]), "a coordinate that is missing"),
        (cvat("box"), "it lacks 'xtl'"),
        (yolo("1 8 4 24 4 24 8"), "line 1: its coordinates must be shares"),
        (coco([]) | yolo("1 0.5 0.5 0.1 0.1"), "two kinds of labels: COCO.* and YOLO"),
    ],
)
def test_a_bad_file_is_named(files, message):
    with pytest.raises(UserError, match=message):
        opened(files)


def test_a_file_past_the_limit_is_refused_unread(monkeypatch):
    monkeypatch.setattr(text_files, "MAX_BYTES", 2**20)
    with pytest.raises(UserError, match="coco.json is over 1 MB"):
        opened({"coco.json": " " * (2**20 + 1)})


def test_a_class_typed_in_two_ways_is_one_class_or_a_question():
    (text,) = (files := labelme("polygon", CORNERS)).values()
    spaced = opened(files | {"images/b.json": text.replace("crack", " crack ")})
    assert spaced.metainfo["classes"] == ("background", "crack")
    with pytest.raises(UserError, match="the classes 'Crack' and 'crack'"):
        opened(files | {"images/b.json": text.replace("crack", "Crack")})


def test_yolo_s_lists_give_the_subsets_and_unlabelled_images_are_counted():
    opened(yolo("1 0.5 0.375 0.5 0.25"))
    Path("set/test/train.txt").write_text("./images/b.png\n")
    Path("set/test/val.txt").write_text("./images/a.png\n")
    Path("set/test/new").mkdir()
    Image.new("L", (4, 4)).save("set/test/new/c.png")
    for subset, name in (("train", "b.png"), ("val", "a.png")):
        dataset = datasets.SegmentationFolder("set/test", subset)
        assert len(dataset) == 1 and dataset.get_data_info(0)["img_path"].endswith(name)
        assert "1 image with no labels left out" in dataset.metainfo["caveat"]
