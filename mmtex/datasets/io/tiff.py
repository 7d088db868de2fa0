"""TIFF files as instruments write them: deep pixels, many bands, and stacks of pages.

A page is named like a file, as ``stack.tif#3``, counting from 1.
"""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffFrame, TiffPage, TiffPageSeries

from mmtex.errors import UserError

MAX_PAGES = 10_000
_PAGE = re.compile(r"(.*\.tiff?)#(\d+)", re.IGNORECASE | re.DOTALL)
_BAND_AXES = "CS"  # ImageJ's and OME's channels, and a pixel's samples.


class TiffImage(NamedTuple):
    """
    Attributes:
        series: The array of the file that it is part of.
        position: Its place along each of that array's axes that runs over images.
    """

    series: TiffPageSeries
    position: dict[int, int]


def is_tiff(file: Path) -> bool:
    return file.suffix.lower() in (".tif", ".tiff")


def file_and_page(name: str | Path) -> tuple[Path, int | None]:
    found = _PAGE.fullmatch(str(name))
    return (Path(found[1]), int(found[2])) if found else (Path(name), None)


def with_pages(files: Iterable[Path]) -> Iterator[Path]:
    """The files, with each stack replaced by its pages. A damaged one is left for its reader."""
    for file in files:
        count = 1
        if is_tiff(file):
            with suppress(OSError, ValueError, LookupError, UserError), TiffFile(file) as tiff:
                count = len(images_in(tiff, file))
        if count > 1:
            yield from (Path(f"{file}#{page}") for page in range(1, count + 1))
        else:
            yield file


def images_in(tiff: TiffFile, file: Path) -> list[TiffImage]:
    """Its images in order, without thumbnails or the coarse levels of a pyramid."""
    too_many = UserError(f"{file} has over {MAX_PAGES:,} pages. Split it into smaller stacks.")
    with suppress(IndexError):
        tiff.pages[MAX_PAGES]  # It walks no further than this.
        raise too_many
    images: list[TiffImage] = []
    for series in tiff.series:
        if series.keyframe.is_reduced and images:
            continue
        axes = {
            n: series.shape[n]
            for n, axis in enumerate(series.axes)
            if axis not in "YX" + _BAND_AXES
        }
        if len(images) + math.prod(axes.values()) > MAX_PAGES:
            raise too_many
        images += [
            TiffImage(series, dict(zip(axes, at, strict=True))) for at in np.ndindex(*axes.values())
        ]
    return images


def chosen_image(tiff: TiffFile, file: Path, page: int | None) -> TiffImage:
    images = images_in(tiff, file)
    if page is None and len(images) > 1:
        raise UserError(f"{file} is a stack of {len(images)} pages. Name one, as {file}#1.")
    if not 1 <= (page or 1) <= len(images):
        raise ValueError(f"it has no page {page or 1}")
    return images[(page or 1) - 1]


def pages_of(image: TiffImage) -> list[int]:
    """Where in its series an image's planes are: one page, or one for each channel."""
    series = image.series
    leading = series.shape[: series.ndim - series.keyframe.ndim]
    numbers = np.arange(math.prod(leading)).reshape(leading)
    return np.ravel(
        numbers[tuple(image.position.get(n, slice(None)) for n in range(len(leading)))]
    ).tolist()


def page_at(series: TiffPageSeries, number: int) -> TiffPage | TiffFrame:
    if (page := series.pages[number]) is None:
        raise ValueError(f"its page {number + 1} is missing")
    return page


def is_ordinary(image: TiffImage) -> bool:
    """Whether Pillow reads all of it: one page of up to 8 bits, in a colour space that it knows."""
    page = image.series.keyframe
    is_whole_page = (
        len(pages_of(image)) == 1 and len(image.series.pages) == image.series.size // page.size
    )
    is_plain = page.dtype is not None and page.dtype.kind in "ub" and page.bitspersample <= 8
    return is_whole_page and is_plain and not page.extrasamples


def read_bands(image: TiffImage) -> np.ndarray:
    """[H, W, bands], with larger values brighter. An alpha band is dropped only if it is flat."""
    series, page = image.series, image.series.keyframe
    if len(series.pages) == series.size // page.size:
        planes = [page_at(series, number).asarray() for number in pages_of(image)]
    else:  # ImageJ lists only the first page of a large stack.
        planes = list(series.asarray(out="memmap").reshape(-1, *page.shape)[pages_of(image)])
    bands = np.concatenate([_samples_last(plane, page) for plane in planes], 2)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        bands = (2**page.bitspersample - 1) - bands if bands.dtype.kind == "u" else -bands
    is_alpha = any(kind != EXTRASAMPLE.UNSPECIFIED for kind in page.extrasamples[-1:])
    if is_alpha and (bands[..., -1] == bands[0, 0, -1]).all():
        return bands[..., :-1]
    return bands


def _samples_last(plane: np.ndarray, page: TiffPage) -> np.ndarray:
    return np.moveaxis(plane, page.axes.index("S"), 2) if "S" in page.axes else plane[..., None]
