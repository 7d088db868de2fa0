"""Listing folders as people really keep them, in an order that no file system decides."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

# HEIC is listed so that such a file gets an error if Pillow cannot read it, and is not left out.
IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".jxl"}
    | {".mpo", ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tga", ".tif", ".tiff", ".webp"}
)


def is_clutter(name: str) -> bool:
    """Whether operating systems, file servers or notebooks leave things of this name."""
    return name.startswith(".") or name in ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "lost+found")


def entries(folder: Path) -> Iterator[Path]:
    """A folder's contents by name, without the clutter."""
    names = sorted(os.listdir(folder)) if folder.is_dir() else ()  # noqa: PTH208
    return (folder / name for name in names if not is_clutter(name))


def subfolders(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if path.is_dir()]


def unwrap(folder: Path) -> Iterator[Path]:
    """The folder, then its only subfolder, and so on: unpacking often adds such a wrapper."""
    for _ in range(3):
        yield folder
        if len(inside := subfolders(folder)) != 1:
            return
        folder = inside[0]


def image_files(folder: Path) -> list[Path]:
    return list(walk_images(folder))


def walk_images(
    folder: Path, skipped: Sequence[Path] = (), lenient: bool = False
) -> Iterator[Path]:
    return walk_files(folder, IMAGE_SUFFIXES, skipped, lenient)


def walk_files(
    folder: Path, suffixes: Collection[str], skipped: Sequence[Path] = (), lenient: bool = False
) -> Iterator[Path]:
    """Such files in a folder and below it. Links are followed, unless they lead back up.

    If ``lenient``, a folder that may not be listed is given as an image, whose reading will fail.
    """

    def walk(here: Path, avoided: frozenset[Path]) -> Iterator[Path]:
        if lenient and not os.access(here, os.R_OK | os.X_OK):
            yield here
        elif (real := here.resolve()) not in avoided:
            for path in entries(here):
                if path.suffix.lower() in suffixes and not path.is_dir():
                    yield path
                elif path.is_dir():
                    yield from walk(path, avoided | {real})

    return walk(folder, frozenset(path.resolve() for path in skipped))
