import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from toy_runs import STORED, save_turned

from mmtex.datasets import LoadImageFromFile
from mmtex.datasets.io.images import read_image
from mmtex.errors import UserError

COLOURS = np.random.default_rng(0).integers(4, size=(6, 9, 3), dtype=np.uint8) * 85
GREYS = np.repeat(COLOURS[..., :1], 3, 2)


@pytest.mark.parametrize(
    "name, pixels, edit",
    [
        ("a.PNG", COLOURS, lambda x: x.convert("RGBA")),
        ("a.png", COLOURS, lambda x: x.quantize(64)),
        ("a.tif", COLOURS, lambda x: x.convert("CMYK")),
        ("a.BMP", COLOURS, lambda x: x),
        ("a.webp", COLOURS, lambda x: x),
        ("a.png", GREYS, lambda x: x.convert("L")),
        ("a.png", GREYS, lambda x: x.convert("LA")),
        ("a.png", GREYS, lambda x: Image.fromarray(GREYS[..., 0].astype(np.uint16) * 257)),
        ("a.tiff", GREYS, lambda x: Image.fromarray(GREYS[..., 0].astype(np.uint16) * 257)),
        (
            "a.tiff",
            GREYS,
            lambda x: Image.fromarray((GREYS[..., 0].astype(np.uint16) * 257).astype(">u2")),
        ),
    ],
)
def test_every_kind_of_file_gives_the_clean_pixels(name, pixels, edit):
    edit(Image.fromarray(pixels)).save(name, **({"lossless": True} if "webp" in name else {}))
    np.testing.assert_array_equal(read_image(name), pixels)
    np.testing.assert_array_equal(LoadImageFromFile()({"img_path": name})["img"], pixels[..., ::-1])


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_sixteen_bit_colour_gives_the_clean_pixels(name):
    import cv2

    cv2.imwrite(name, COLOURS[..., ::-1].astype(np.uint16) * 257)
    np.testing.assert_array_equal(read_image(name), COLOURS)


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize(
    "name, options", [("a.png", {}), ("a.tif", {}), ("a.webp", dict(lossless=True))]
)
def test_exif_turns_an_image_upright(orientation, name, options):
    save_turned(Image.fromarray(COLOURS), name, orientation, **options)
    np.testing.assert_array_equal(read_image(name), COLOURS)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.bmp", "a.tif", "a.webp"])
@pytest.mark.parametrize("share", [0, 0.02, 0.7])
def test_a_truncated_file_is_named(name, share):
    Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)).save(
        name
    )
    Path(name).write_bytes(Path(name).read_bytes()[: int(Path(name).stat().st_size * share)])
    with pytest.raises(UserError, match=f"{name} cannot be read as an image"):
        read_image(name)


def test_a_huge_image_is_refused_by_its_header():
    Image.new("RGB", (1, 1)).save("huge.png")
    header = b"IHDR" + struct.pack(">IIBBBBB", 14000, 13000, 8, 2, 0, 0, 0)
    content = Path("huge.png").read_bytes()
    Path("huge.png").write_bytes(
        content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]
    )
    with pytest.raises(UserError, match="huge.png has over 178,956,970 pixels"):
        read_image("huge.png")
