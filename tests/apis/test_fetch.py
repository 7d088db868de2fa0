import hashlib
import io
import random
import shutil
import tarfile
from dataclasses import replace
from pathlib import Path

import pytest

from mmtex.apis import fetch
from mmtex.cli.main import main
from mmtex.datasets.public import downloads
from mmtex.datasets.public.sources import SOURCES
from mmtex.errors import UserError

PIXELS = random.Random(0).randbytes(200_000)


@pytest.fixture
def publish(served, monkeypatch):
    """Serves an archive as MINC-2500's, and returns its file."""

    def publish(kind="gztar", wrapper="minc-2500", checksum=True):
        Path("source", wrapper, "images").mkdir(parents=True)
        Path("source", wrapper, "categories.txt").write_text("brick")
        Path("source", wrapper, "images/a.jpg").write_bytes(PIXELS)
        archive = Path(shutil.make_archive(str(served.folder / "set"), kind, "source"))
        digest = f"sha256:{hashlib.sha256(archive.read_bytes()).hexdigest()}" if checksum else None
        source = replace(SOURCES["minc"], url=f"{served.url}/{archive.name}", checksum=digest)
        monkeypatch.setitem(SOURCES, "minc", source)
        return archive

    return publish


@pytest.mark.parametrize("kind, wrapper", [("gztar", "minc"), ("tar", "a/b"), ("zip", "")])
def test_it_lands_where_the_configs_look_and_is_fetched_once(publish, kind, wrapper, capsys):
    archive = publish(kind, wrapper)
    assert main(["data", "fetch", "minc"]) == 0
    assert "MINC-2500 is in data/minc-2500" in capsys.readouterr().out
    assert Path("data/minc-2500/images/a.jpg").read_bytes() == PIXELS
    assert not list(Path("data").glob("*.partial"))
    archive.unlink()
    assert fetch("minc") == Path("data/minc-2500")


@pytest.mark.parametrize("kind, checksum", [("tar", True), ("gztar", False), ("zip", False)])
@pytest.mark.parametrize("damage", ["cut", "flipped", "a web page"])
def test_a_damaged_download_never_passes(publish, kind, checksum, damage):
    archive = publish(kind, checksum=checksum)
    whole = archive.read_bytes()
    flipped = whole[:100_000] + bytes([whole[100_000] ^ 1]) + whole[100_001:]
    archive.write_bytes({"cut": whole[:-5000], "flipped": flipped}.get(damage, b"<html>Sign in"))
    with pytest.raises(UserError, match="checksum is not" if checksum else "damaged"):
        fetch("minc")
    assert not Path("data/minc-2500").exists()
    archive.write_bytes(whole)
    assert (fetch("minc") / "images/a.jpg").read_bytes() == PIXELS


def test_an_interrupted_unpacking_leaves_no_data_set_and_keeps_the_download(publish, monkeypatch):
    archive, unpack = publish(), downloads._unpack

    def interrupted(*arguments):
        unpack(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(downloads, "_unpack", interrupted)
        assert main(["data", "fetch", "minc"]) == 130
    assert not Path("data/minc-2500").exists()
    archive.unlink()
    assert (fetch("minc") / "categories.txt").exists()


def test_an_archive_cannot_write_outside_its_folder(publish):
    with tarfile.open(publish("tar", checksum=False), "a") as archive:
        archive.addfile(tarfile.TarInfo("../../escaped"), io.BytesIO())
    with pytest.raises(UserError, match="damaged"):
        fetch("minc")
    assert not list(Path().rglob("escaped"))


def test_a_folder_with_other_files_is_left_alone(publish):
    publish()
    with pytest.raises(UserError, match="source holds something else"):
        Path("source/other").mkdir()
        fetch("minc", "source")


def test_a_dead_link_and_a_manual_set_say_what_to_do(publish):
    publish().unlink()
    with pytest.raises(UserError, match=r"(?s)Could not download.*404.*--url"):
        fetch("minc")
    with pytest.raises(UserError, match="no direct link.*cars_annos.mat.*in data/stanford_cars"):
        fetch("cars")
