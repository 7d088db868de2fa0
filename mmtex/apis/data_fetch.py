"""Getting a public data set."""

from pathlib import Path

from mmtex.datasets.public.downloads import download
from mmtex.datasets.public.sources import SOURCES
from mmtex.errors import UserError


def fetch(name: str, data_root: str | Path | None = None, url: str | None = None) -> Path:
    """Download, verify and unpack a data set, as ``mmtex data fetch`` does, unless it is there.

    Args:
        name: As in the configs' names, such as ``dtd`` or ``ade20k``.
        data_root: The folder to make; by default the one that the shipped configs read.
        url: A mirror of the archive. It must have the same checksum.

    Returns:
        The data set's own folder.
    """
    if name not in SOURCES:
        raise UserError(f"No data set is called {name}. There are {', '.join(SOURCES)}.")
    source = SOURCES[name]
    folder = Path(data_root or Path("data", source.folder)).expanduser()
    if found := source.find(folder):
        return found
    if not (url := url or source.url):
        raise UserError(f"{source.title} has no direct link. {source.steps} in {folder}.")
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise UserError(
            f"{folder} holds something else. Name a new or empty folder in --data-root."
        )
    download(source, folder.resolve(), url)
    return folder
