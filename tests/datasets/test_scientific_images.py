"""Deep pixels, bands and stacks, each against the 8-bit picture that it was made from."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile

from mmtex import datasets
from mmtex.datasets.io import tiff
from mmtex.datasets.io.images import read_image
from mmtex.errors import UserError

RGB = np.random.default_rng(0).integers(256, size=(40, 48, 3), dtype=np.uint8)
GREY = RGB[..., 0]
DEEP = GREY.astype(np.uint16)


def write_pgm(path):
    path.write_bytes(b"P5 48 40 4095\n" + (DEEP << 4).astype(">u2").tobytes())


def loaded(**options):
    dataset = datasets.ImageFolder(
        data_root="set",
        subset="train",
        hold_out=False,
        pipeline=[datasets.LoadImageFromFile()],
        **options,
    )
    return [dataset[n]["img"][..., ::-1] for n in range(len(dataset))]


def write_classes(suffix, write):
    for name in "ab":
        Path("set", name).mkdir(parents=True, exist_ok=True)
        write(Path("set", name, f"1.{suffix}"))


@pytest.mark.parametrize(
    "suffix, write, expected",
    [
        ("png", lambda path: cv2.imwrite(str(path), DEEP << 4), GREY),
        ("png", lambda path: cv2.imwrite(str(path), RGB[..., ::-1].astype(np.uint16) << 2), RGB),
        ("pgm", write_pgm, GREY),
        ("tif", lambda path: tifffile.imwrite(path, DEEP << 2, compression="lzw"), GREY),
        ("tif", lambda path: tifffile.imwrite(path, DEEP * 257), GREY),
        ("tif", lambda path: tifffile.imwrite(path, DEEP.astype(np.int16) * 10 - 1000), GREY),
        ("tif", lambda path: tifffile.imwrite(path, np.float32(GREY / 255)), GREY),
        ("tif", lambda path: tifffile.imwrite(path, ~(DEEP * 257), photometric="miniswhite"), GREY),
        (
            "tif",
            lambda path: tifffile.imwrite(
                path,
                np.moveaxis(RGB, 2, 0) * np.uint16(257),
                photometric="rgb",
                planarconfig="separate",
            ),
            RGB,
        ),
        (
            "tif",
            lambda path: tifffile.imwrite(
                path, np.moveaxis(RGB, 2, 0), imagej=True, metadata={"axes": "CYX"}
            ),
            RGB,
        ),
    ],
)
def test_each_kind_reads_as_the_8_bit_picture(suffix, write, expected):
    write_classes(suffix, write)
    first, _ = loaded()
    np.testing.assert_array_equal(first, np.broadcast_to(np.atleast_3d(expected), RGB.shape))


def test_the_range_is_the_training_set_s_so_a_dark_image_stays_dark():
    write_classes("tif", lambda path: tifffile.imwrite(path, DEEP << 4))
    tifffile.imwrite("set/b/1.tif", DEEP << 2)
    np.testing.assert_array_equal(loaded()[1][..., 0], GREY >> 2)


def test_a_fourth_band_is_asked_about_and_then_used():
    four = np.dstack([RGB, 255 - GREY])
    write_classes("tif", lambda path: tifffile.imwrite(path, four))
    with pytest.raises(UserError, match="1.tif has 4 bands.*bands.txt"):
        loaded()
    Path("set/bands.txt").write_text("\ufeff4, 1, 2\r\n")
    np.testing.assert_array_equal(loaded()[0], four[..., [3, 0, 1]])


def test_a_stack_s_pages_are_images():
    pages = np.stack([GREY + np.uint8(n) for n in range(4)])
    write_classes("tif", lambda path: tifffile.imwrite(path, pages, photometric="minisblack"))
    np.testing.assert_array_equal([image[..., 0] for image in loaded()], [*pages, *pages])
    with pytest.raises(UserError, match="a stack of 4 pages"):
        read_image("set/a/1.tif")


def test_a_stack_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(tiff, "MAX_PAGES", 4)
    tifffile.imwrite("stack.tif", np.stack([GREY] * 5))
    with pytest.raises(UserError, match="stack.tif has over 4 pages"):
        read_image("stack.tif")
