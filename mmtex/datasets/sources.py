"""Where each public data set comes from, and how to tell that a folder holds it."""

from dataclasses import dataclass
from pathlib import Path

from mmtex.datasets.folders import unwrap
from mmtex.errors import UserError


@dataclass(frozen=True)
class Source:
    """
    Attributes:
        title: The data set's usual name.
        folder: Its own folder under ``data/``, where the shipped configs look.
        markers: Paths inside that folder, any one of which shows that it is the right folder.
        url: The archive.
    """

    title: str
    folder: str
    markers: tuple[str, ...]
    url: str


SOURCES = {
    "ade20k": Source(
        "ADE20K",
        "ade/ADEChallengeData2016",
        ("images/training", "images/validation"),
        "http://data.csail.mit.edu/places/ADEchallenge/ADEChallengeData2016.zip",
    ),
}


def find_dataset(name: str, data_root: str | Path) -> Path:
    """The data set's own folder at or just below ``data_root``, or where to get it."""
    source = SOURCES[name]
    for folder in unwrap(Path(data_root).expanduser()):
        if any((folder / marker).exists() for marker in source.markers):
            return folder
    raise UserError(
        f"{source.title} is not in {data_root}: there is no {Path(data_root, source.markers[0])}.\n"
        f"Download {source.url} and unpack it there, or point --data-root at your copy."
    )
