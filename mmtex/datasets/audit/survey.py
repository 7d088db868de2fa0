"""Decoding every file of a data set once, in parallel, and remembering what each holds."""

import hashlib
import json
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from platformdirs import user_cache_path

from mmtex import __version__
from mmtex.atomic import replacing
from mmtex.cores import usable_cores
from mmtex.datasets.io.images import read_bands
from mmtex.datasets.io.legend import by_grey_level, is_renumbered
from mmtex.datasets.io.masks import GREY, Shade, read_mask, value_areas
from mmtex.datasets.io.scaling import Range, Scaling, band_ranges, range_of_set, to_8_bit_rgb
from mmtex.datasets.io.tiff import file_and_page
from mmtex.errors import UserError
from mmtex.fingerprints import fingerprint, from_digest, stacked
from mmtex.progress import progress_bars

_WORTH_PROCESSES = 200  # Files. Fewer are read sooner than workers start.
_MOST_SHADES = 512  # A file with more is no clean mask, and the commonest show that.
_SAVE_INTERVAL = 20  # Seconds. A check that is killed continues from the last save.


class ImageFacts(NamedTuple):
    """
    Attributes:
        shape: The upright height and width.
        orientation: Its EXIF orientation.
        fingerprint: In hexadecimal.
        bands: How many it has.
        ranges: Each band's lowest and highest values, unless they are 8-bit.
        floats: Whether they are floating-point numbers.
    """

    shape: Sequence[int]
    orientation: int
    fingerprint: str
    bands: int
    ranges: Sequence[Range]
    floats: bool


class MaskFacts(NamedTuple):
    """
    Attributes:
        shape: The height and width.
        shades: The value, colour and area of each of its commonest shades.
        mode: As in `Mask`, like the next three.
        digest: Of its pixels.
    """

    shape: Sequence[int]
    shades: Sequence[tuple[int | None, int | None, int]]
    mode: str
    palette: Sequence[int]
    turned: bool
    is_plain: bool
    digest: str

    def areas(self, classes: int | None) -> dict[Shade, int]:
        """Each shade's area, as a data set of so many classes reads them."""
        shades = [Shade(value, colour) for value, colour, _ in self.shades]
        if is_renumbered(self.mode, self.palette, classes):
            shades = by_grey_level(shades)
        return {shade: area for shade, (_, _, area) in zip(shades, self.shades, strict=True)}


def survey_images(paths: Sequence[str]) -> list[ImageFacts | str]:
    """What each image holds, or why it cannot be read."""
    found = _survey("images", _describe_image, paths)
    return [item if isinstance(item, str) else ImageFacts(*item) for item in found]


def fingerprints_of(paths: Sequence[str]) -> np.ndarray:
    """One row for each image. An unreadable one, which the data check names, matches no other."""
    rows = [
        from_digest(hashlib.sha256(os.fsencode(facts)).digest())
        if isinstance(facts, str)
        else bytes.fromhex(facts.fingerprint)
        for facts in survey_images(paths)
    ]
    return stacked(rows)


def survey_masks(paths: Sequence[str]) -> list[MaskFacts | str]:
    """What each mask holds, or why it cannot be read."""
    found = _survey("masks", _describe_mask, paths)
    return [item if isinstance(item, str) else MaskFacts(*item) for item in found]


def _describe_image(path: str) -> ImageFacts:
    pixels, orientation = read_bands(path)
    count, floats = pixels.shape[2], pixels.dtype.kind == "f"
    ranges = [] if pixels.dtype == np.uint8 else band_ranges(pixels)
    # A fingerprint must not depend on any data set's scaling, nor on its choice of bands.
    if count > 3:
        pixels = pixels.mean(2, np.float32, keepdims=True)
    own = Scaling()
    if pixels.dtype != np.uint8:
        is_float = pixels.dtype.kind == "f"
        own = Scaling(range_of_set(band_ranges(pixels), is_float), is_float)
    found = fingerprint(to_8_bit_rgb(pixels, own, path))
    return ImageFacts(pixels.shape[:2], orientation, found.hex(), count, ranges, floats)


def _describe_mask(path: str) -> MaskFacts:
    mask = read_mask(path)
    areas = Counter(value_areas(mask.codes)).most_common(_MOST_SHADES)
    shades = [(*mask.shade(code), area) for code, area in sorted(areas)]
    digest = hashlib.sha256(mask.codes.data).hexdigest()[:16]
    is_grey = not any(colour % GREY for colour in mask.palette)  # No other palette is needed again.
    palette = mask.palette if is_grey else [1]
    return MaskFacts(
        mask.codes.shape, shades, mask.mode, palette, mask.turned, mask.is_plain, digest
    )


def _survey(kind: str, read_facts: Callable[[str], Any], paths: Sequence[str]) -> list[Any]:
    if not paths:
        return []
    root = os.path.commonpath([os.path.abspath(path) for path in paths])  # noqa: PTH100
    name = hashlib.sha256(ascii([__version__, kind, root]).encode()).hexdigest()[:24]
    file = Path(os.environ.get("MMTEX_CACHE") or user_cache_path("mmtex"), f"{name}.json")
    known: dict[str, Any] = {}
    with suppress(OSError, ValueError):
        known = json.loads(file.read_text())

    stamps = {path: _stamp(path) for path in paths}
    found = {path: known[stamp] for path, stamp in stamps.items() if stamp in known}
    if unread := [path for path in stamps if path not in found]:
        results = _in_parallel(partial(_or_complaint, read_facts), unread)
        saved_at = time.monotonic()
        try:
            with progress_bars() as bars:
                tracked = bars.track(results, len(unread), description=f"Checking {kind}")
                for path, facts in zip(unread, tracked, strict=True):
                    found[path] = facts
                    if not isinstance(facts, str):
                        known[stamps[path]] = facts
                    if time.monotonic() - saved_at > _SAVE_INTERVAL:
                        _save(known, file)
                        saved_at = time.monotonic()
        finally:
            _save(known, file)
    return [found[path] for path in paths]


def _save(known: dict[str, Any], file: Path) -> None:
    with suppress(UserError), replacing(file) as partial_file:  # The cache only saves time.
        partial_file.write_text(json.dumps(known))


def _stamp(path: str) -> str:
    """Changes whenever the file does."""
    try:
        stat = file_and_page(path)[0].stat()
    except OSError:
        return "missing"
    return f"{stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {Path(path).name}"


def _or_complaint(read_facts: Callable[[str], Any], path: str) -> Any:
    try:
        return read_facts(path)
    except UserError as error:
        return str(error)


def _in_parallel(function: Callable[[str], Any], paths: Sequence[str]) -> Iterator[Any]:
    if len(paths) < _WORTH_PROCESSES:
        yield from map(function, paths)
        return
    pool = ProcessPoolExecutor(min(usable_cores(), 32))
    try:
        yield from pool.map(function, paths, chunksize=32)
    finally:
        pool.shutdown(cancel_futures=True)
