"""Decoding every file of a data set once, in parallel, and remembering what each holds."""

import hashlib
import json
import os
import time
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
from mmtex.datasets.io.images import read_oriented
from mmtex.datasets.io.masks import Palette, read_mask, value_areas
from mmtex.errors import UserError
from mmtex.fingerprints import fingerprint, from_digest, stacked
from mmtex.progress import progress_bars

_WORTH_PROCESSES = 200  # Files. Fewer are read sooner than workers start.
_SAVE_INTERVAL = 20  # Seconds. A check that is killed continues from the last save.


class ImageFacts(NamedTuple):
    shape: Sequence[int]
    orientation: int
    fingerprint: str  # In hexadecimal.


class MaskFacts(NamedTuple):
    shape: Sequence[int]
    values: Sequence[int]
    mode: str
    turned: bool
    digest: str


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


def survey_masks(
    paths: Sequence[str], classes: int, palette: Palette | None
) -> list[MaskFacts | str]:
    """What each mask holds, or why it cannot be read."""
    found = _survey("masks", partial(_describe_mask, classes, palette), paths, classes, palette)
    return [item if isinstance(item, str) else MaskFacts(*item) for item in found]


def _describe_image(path: str) -> ImageFacts:
    pixels, orientation = read_oriented(path)
    return ImageFacts(pixels.shape[:2], orientation, fingerprint(pixels).hex())


def _describe_mask(classes: int, palette: Palette | None, path: str) -> MaskFacts:
    values, mode, turned = read_mask(path, classes, palette)
    digest = hashlib.sha256(np.ascontiguousarray(values).data).hexdigest()[:16]
    return MaskFacts(values.shape, list(value_areas(values)), mode, turned, digest)


def _survey(
    kind: str, describe: Callable[[str], Any], paths: Sequence[str], *options: Any
) -> list[Any]:
    if not paths:
        return []
    root = os.path.commonpath([os.path.abspath(path) for path in paths])  # noqa: PTH100
    name = hashlib.sha256(ascii([__version__, kind, root, options]).encode()).hexdigest()[:24]
    file = Path(os.environ.get("MMTEX_CACHE") or user_cache_path("mmtex"), f"{name}.json")
    known: dict[str, Any] = {}
    with suppress(OSError, ValueError):
        known = json.loads(file.read_text())

    stamps = {path: _stamp(path) for path in paths}
    found = {path: known[stamp] for path, stamp in stamps.items() if stamp in known}
    if unread := [path for path in stamps if path not in found]:
        results = _in_parallel(partial(_or_complaint, describe), unread)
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
        stat = os.stat(path)  # noqa: PTH116
    except OSError:
        return "missing"
    return f"{stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {Path(path).name}"


def _or_complaint(describe: Callable[[str], Any], path: str) -> Any:
    try:
        return describe(path)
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
