"""Downloading and unpacking a data set, so that its folder appears whole or not at all."""

import gzip
import shutil
import tarfile
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pooch
from filelock import FileLock
from rich.progress import Progress, TaskID

from mmtex.datasets.public.sources import Source
from mmtex.errors import UserError
from mmtex.progress import progress_bars, quiet_loggers


def download(source: Source, folder: Path, url: str) -> None:
    """Make ``folder`` hold the data set. Until the last step, all work is in a hidden folder."""
    scratch = folder.with_name(f".{folder.name}.partial")
    scratch.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")), progress_bars() as bars:
        if not source.find(folder):  # Or another process fetched it while this one waited.
            archive = _retrieve(source, url, scratch, bars)
            unpacked = scratch / "unpacked"
            shutil.rmtree(unpacked, ignore_errors=True)
            _unpack(archive, unpacked, bars)
            if (root := source.find(unpacked)) is None:
                archive.unlink()
                raise UserError(
                    f"{url} does not hold {source.title}: it has no {source.markers[0]}."
                )
            root.replace(folder)
        shutil.rmtree(scratch, ignore_errors=True)


@dataclass
class _Bar:
    """A rich task with the interface that pooch drives."""

    bars: Progress
    task: TaskID
    total: int = 0

    def update(self, size: int) -> None:
        self.bars.update(self.task, total=self.total or None, advance=size)

    def reset(self) -> None:
        self.bars.update(self.task, completed=0)

    def close(self) -> None: ...


def _retrieve(source: Source, url: str, scratch: Path, bars: Progress) -> Path:
    bar = _Bar(bars, bars.add_task(f"Downloading {source.title}", total=None))
    getter = pooch.HTTPDownloader(progressbar=bar, chunk_size=2**20, timeout=60)
    try:
        with quiet_loggers(pooch.get_logger()):
            return Path(pooch.retrieve(url, source.checksum, "archive", scratch, downloader=getter))
    except ValueError as error:
        raise UserError(
            f"What {url} sent is not the published {source.title}: its checksum is not "
            f"{source.checksum}. It has been deleted. Try again, or pass --url for a mirror."
        ) from error
    except OSError as error:
        raise UserError(
            f"Could not download {url}: {error}\nTry again, or pass --url for a mirror."
        ) from error


def _unpack(archive: Path, target: Path, bars: Progress) -> None:
    with archive.open("rb") as file:
        magic = file.read(2)
    try:
        if magic == b"PK":
            with zipfile.ZipFile(archive) as bundle:
                for member in bars.track(bundle.infolist(), description="Unpacking"):
                    bundle.extract(member, target)
            return
        with bars.open(archive, "rb", description="Unpacking") as file:
            stream: Any = gzip.open(file) if magic == b"\x1f\x8b" else file  # noqa: SIM115
            with tarfile.open(fileobj=stream, mode="r|") as bundle:
                bundle.extractall(target, filter="data")
            while stream.read(2**20):  # gzip's checksum is at its very end.
                pass
    except (EOFError, gzip.BadGzipFile, tarfile.TarError, zipfile.BadZipFile, zlib.error) as error:
        archive.unlink()
        raise UserError(
            f"The download is damaged ({error}), and was deleted. Try again."
        ) from error
    except OSError as error:
        raise UserError(f"Could not unpack into {target.parent}: {error.strerror}.") from error
