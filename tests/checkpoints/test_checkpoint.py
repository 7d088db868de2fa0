import os

import numpy as np
import pytest
import torch
from mmengine import Config
from mmengine.logging import HistoryBuffer
from toy_runs import zero_the_middle

from mmtex.checkpoints.checkpoint import Checkpoint
from mmtex.checkpoints.provenance import Provenance, TrainingSet
from mmtex.checkpoints.sources import read_pretrained
from mmtex.checkpoints.work_folder import latest_checkpoint
from mmtex.errors import UserError
from mmtex.fingerprints import fingerprint

WEIGHTS = {"w": torch.arange(3.0), "half": torch.ones(2, dtype=torch.bfloat16)}


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize("zipped", [True, False])
def test_reading_runs_no_code(tmp_path, zipped):
    content = {"state_dict": WEIGHTS, "meta": {"note": MakesAFolder()}}
    torch.save(content, "a.pth", _use_new_zipfile_serialization=zipped)
    torch.testing.assert_close(Checkpoint.read(tmp_path / "a.pth").weights, WEIGHTS)
    assert not (tmp_path / "ran").exists()
    torch.load("a.pth", weights_only=False)
    assert (tmp_path / "ran").exists()


def test_a_download_runs_no_code(tmp_path, served, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    torch.save({"state_dict": WEIGHTS, "note": MakesAFolder()}, served.folder / "a.pth")
    torch.testing.assert_close(read_pretrained(f"{served.url}/a.pth")["state_dict"], WEIGHTS)
    assert not (tmp_path / "ran").exists()
    with pytest.raises(UserError, match=r"Could not download .*b\.pth.*404"):
        read_pretrained(f"{served.url}/b.pth")


def test_mmengines_own_checkpoints_open(tmp_path):
    hub = {"log_scalars": {"loss": HistoryBuffer([1.0], [1])}, "best": np.float64(3)}
    torch.save({"state_dict": WEIGHTS, "message_hub": hub, "meta": {"iter": 7}}, "a.pth")
    assert Checkpoint.read(tmp_path / "a.pth").step == 7


def cut_short(path):
    torch.save(WEIGHTS, path)
    path.write_bytes(path.read_bytes()[:-40])


@pytest.mark.parametrize(
    "write, message",
    [
        (lambda path: None, "is not a file"),
        (lambda path: path.touch(), "damaged"),
        (lambda path: path.write_text("<html>Not found</html>"), "damaged"),
        (cut_short, "damaged"),
        (lambda path: torch.save(torch.nn.Linear(1, 1), path), "holds no weights"),
        (lambda path: torch.jit.trace(torch.nn.ReLU(), torch.ones(1)).save(path), "TorchScript"),
        (
            lambda path: torch.save({"state_dict": WEIGHTS, "meta": {"mmtex_format": 99}}, path),
            "format 99.*Upgrade",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_other_files_are_named_with_the_reason(tmp_path, write, message):
    write(tmp_path / "a.pth")
    with pytest.raises(UserError, match=rf"a\.pth.*{message}"):
        Checkpoint.read(tmp_path / "a.pth")


def test_the_latest_is_the_most_advanced(tmp_path):
    for name, epoch, step in [("epoch_9", 9, 90), ("epoch_10", 10, 100), ("iter_95", 9, 95)]:
        torch.save({"state_dict": WEIGHTS, "meta": {"epoch": epoch, "iter": step}}, f"{name}.pth")
    (tmp_path / ".epoch_11.pth.partial").touch()
    assert latest_checkpoint(tmp_path).name == "epoch_10.pth"


def test_zeroed_bytes_are_caught_by_the_checksum(tmp_path):
    torch.save({"w": torch.randn(20_000)}, path := tmp_path / "a.pth")
    zero_the_middle(path)
    assert torch.load(path)["w"].eq(0).sum() > 4000  # torch itself sees nothing wrong.
    with pytest.raises(UserError, match="a.pth is damaged.*fails its checksum"):
        Checkpoint.read(path)


def test_a_page_in_place_of_weights_is_never_cached(tmp_path, served, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    (served.folder / "a.pth").write_text("<html>Sign in</html>")
    with pytest.raises(UserError, match="not a checkpoint, and was not kept"):
        read_pretrained(f"{served.url}/a.pth")
    assert not list(tmp_path.glob("torch/**/*.pth"))
    torch.save(WEIGHTS, served.folder / "a.pth")
    torch.testing.assert_close(read_pretrained(f"{served.url}/a.pth")["state_dict"], WEIGHTS)


def test_the_provenance_of_ade20k_takes_under_two_megabytes(tmp_path):
    images = np.random.default_rng(0).integers(256, size=(20210, 72), dtype=np.uint8)
    assert len(fingerprint(np.zeros((9, 9, 3), np.uint8))) == images.shape[1]
    provenance = Provenance().then(TrainingSet(images, "a")).then(TrainingSet(images, "a"))
    Checkpoint.of(
        path := tmp_path / "a.pth", torch.nn.Linear(1, 1), Config(), {}, provenance
    ).write()
    assert path.stat().st_size < 2e6
    assert np.array_equal(Checkpoint.read(path).provenance.sets[0].images, images)
