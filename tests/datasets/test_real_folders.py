"""Public sets as their authors packaged them."""

import shutil

import numpy as np
import pytest
from PIL import Image

from mmtex import datasets
from mmtex.apis import check_data

pytestmark = pytest.mark.slow


def masks_of(root):
    """Every image's mask by its stem, as class names."""
    pipeline, found = [datasets.LoadImageFromFile(), datasets.LoadAnnotations()], {}
    report = check_data("segmentation", data_root=root)
    assert not report.faults
    for subset in report.counts:
        dataset = datasets.SegmentationFolder(root, subset, pipeline=pipeline)
        names = np.array([name.strip("_") for name in report.classes] + ["ignored"] * 256)
        for sample in map(dataset.__getitem__, range(len(dataset))):
            found[sample["img_path"].rpartition("/")[2]] = names[sample["gt_seg_map"]]
    return found


@pytest.mark.parametrize(
    "config, folder, classes, images",
    [
        ("segmentation", "surfaces/Super1", 3, 18),
        ("segmentation", "surfaces/uhcs", 4, 24),
        ("segmentation", "surfaces/magnetic_tile", 2, 592),
        ("segmentation", "surfaces/CamVid", 12, 701),
        ("segmentation", "annotations/labelme_json/embedded", 2, 1),
        ("segmentation", "annotations/labelme_json/primitives", 8, 1),
        ("segmentation", "annotations/coco_json/cvat_export", 6, 4),
        ("segmentation", "annotations/coco_json/rle", 9, 2),
        ("segmentation", "annotations/cvat_xml", 8, 4),
        ("segmentation", "annotations/yolo_seg", 2, 3),
        ("classification", "surfaces/NEU_CLS", 6, 300),
        ("classification", "surfaces/magnetic_tile", 6, 592),
    ],
)
def test_a_set_opens_where_it_lies(real_data, config, folder, classes, images):
    report = check_data(config, data_root=real_data / folder)
    assert not report.faults
    assert (len(report.classes), sum(map(len, report.shown.values()))) == (classes, images)


def test_neu_seg_s_copies_of_test_images_are_found_and_left_out(real_data):
    shutil.copytree(real_data / "surfaces/NEU_Seg", "set", copy_function=shutil.copyfile)
    shutil.copyfile(check_data("segmentation", data_root="set").copies_file, "set/leave_out.txt")
    report = check_data("segmentation", data_root="set")
    assert not report.faults and len(report.shown["val"]) == 840


def test_shapes_are_drawn_as_labelme_draws_them(real_data):
    ours = masks_of(real_data / "annotations/labelme_json/semantic")
    theirs = masks_of(real_data / "annotations/voc_palette")
    assert len(ours) == 3 and ours.keys() == theirs.keys()
    for name, mask in ours.items():
        assert (mask != theirs[name]).sum() <= 1  # One pixel of the three pictures differs.


@pytest.mark.parametrize("palette", [False, True])
def test_dubai_s_masks_are_read_by_colour(real_data, tmp_path, palette):
    colours = ["#3c1098", "#8429f6", "#6ec1e4", "#fedd3a", "#e2a929", "#9b9b9b"]
    root = shutil.copytree(
        real_data / "surfaces/dubai", tmp_path / "set", copy_function=shutil.copyfile
    )
    if palette:
        for name in ("classes.txt", "palette.txt"):
            (root / name).write_text("\n".join(colours))
    mask = masks_of(root)["image_part_002.jpg"]
    pixels = np.asarray(Image.open(root / "Tile 2/masks/image_part_002.png").convert("RGB"))
    for colour in colours:
        np.testing.assert_array_equal(
            mask == colour, (pixels == list(bytes.fromhex(colour[1:]))).all(2)
        )


@pytest.mark.parametrize("name, pages", [("vulture", 1), ("hr_dv2_cells", 6)])
def test_scribbles_leave_most_pixels_unlabelled(real_data, tmp_path, name, pages):
    root = shutil.copytree(
        real_data / "annotations/scribbles" / name, tmp_path / "set", copy_function=shutil.copyfile
    )
    (root / "classes.txt").write_text("ignore = 0\na = 85\nb = 170\nc = 255")
    masks = masks_of(root)
    pixels = np.concatenate([mask.ravel() for mask in masks.values()])
    assert len(masks) == pages and set(pixels) == {"a", "b", "c", "ignored"}
    assert (pixels == "ignored").mean() > 0.5


def test_camvid_has_its_published_subsets_and_scores_no_void(real_data):
    from mmtex.apis import load_config
    from mmtex.config.datasets import build_dataset

    cfg = load_config("pspnet_r18-c4_camvid", data_root=real_data / "surfaces/CamVid")
    subsets = [build_dataset(cfg, name) for name in ("train", "val", "test")]
    assert list(map(len, subsets)) == [367, 101, 233]
    labels = subsets[2][0]["data_samples"].gt_sem_seg.data.unique().tolist()
    assert labels[-1] == 255 and labels[-2] <= 10
