"""Scribbles as people save them: what lies around the strokes is never a class."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mmtex import datasets
from mmtex.datasets.audit.check import check_datasets

PHOTO = np.random.default_rng(0).integers(256, size=(20, 30, 1), dtype=np.uint8).repeat(3, 2)
STROKES = np.full((20, 30), 255, np.uint8)
STROKES[3, 4:20], STROKES[8:15, 9], STROKES[17, 20:25] = 0, 1, 2
COLOURS = np.uint8([[0, 0, 255], [0, 200, 0], [255, 0, 0]])
IS_DRAWN = STROKES < 255


def in_colour(canvas):
    return np.where(IS_DRAWN[..., None], COLOURS[STROKES % 255], canvas).astype(np.uint8)


def save(path, pixels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def folder(scribbles, subset="train"):
    save("set/train/images/a.png", PHOTO)
    save("set/train/scribbles/a.png", scribbles)
    pipeline = [datasets.LoadImageFromFile(), datasets.LoadAnnotations()]
    return datasets.SegmentationFolder("set", subset, hold_out=False, pipeline=pipeline)


@pytest.mark.parametrize(
    "scribbles",
    [in_colour(PHOTO), in_colour(0), in_colour(255), STROKES + 1, STROKES],
    ids=["painted on the image", "colours on black", "colours on white", "on 0", "on 255"],
)
def test_the_canvas_is_ignored(scribbles):
    dataset = folder(scribbles)
    assert len(dataset.metainfo["classes"]) == 3 and "is ignored" in dataset.metainfo["caveat"]
    np.testing.assert_equal(dataset[0]["gt_seg_map"], STROKES)


@pytest.mark.parametrize("scribbles", [STROKES + 1, STROKES])
def test_bare_names_go_to_the_strokes(scribbles):
    Path("set").mkdir()
    Path("set/classes.txt").write_text("steel\npore\ncrack\n")
    np.testing.assert_equal(folder(scribbles)[0]["gt_seg_map"], STROKES)


def test_a_whole_mask_may_be_held_out_beside_them():
    whole = PHOTO[..., 0] % 3
    save("set/val/images/b.png", PHOTO[::-1])
    save("set/val/masks/b.png", whole + 1)
    np.testing.assert_equal(folder(STROKES + 1)[0]["gt_seg_map"], STROKES)
    np.testing.assert_equal(folder(STROKES + 1, "val")[0]["gt_seg_map"], whole)


def test_the_advice_on_an_image_that_shows_through_works():
    Path("set").mkdir()
    lines = "steel = #0000ff\npore = #00c800\ncrack = #ff0000\nignore = {}\n"
    Path("set/classes.txt").write_text(lines.format(0))
    (fault,) = check_datasets({"train": folder(in_colour(PHOTO))}).faults
    assert "'ignore = rest'" in fault
    Path("set/classes.txt").write_text(lines.format("rest"))
    np.testing.assert_equal(folder(in_colour(PHOTO))[0]["gt_seg_map"], STROKES)
