"""Nothing that a run has saved is lost."""

import errno
from pathlib import Path

import mmengine
import pytest
import torch
from filelock import FileLock
from mmengine.hooks import Hook
from mmengine.registry import HOOKS
from toy_runs import stored

from mmtex.apis import train
from mmtex.errors import UserError


@HOOKS.register_module(force=True)
class Poison(Hook):
    def __init__(self, key, step):
        self.key, self.step = key, step

    def before_train_iter(self, runner, **_):
        if runner.iter + 1 == self.step:
            runner.model.state_dict()[self.key].fill_(torch.nan)


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir() if ".pth" in path.name)


def test_a_second_run_takes_another_folder_and_resume_finds_it(segmenter):
    first, second = (train(segmenter, iters=1, validate=False) for _ in range(2))
    assert (first.work_dir.name, second.work_dir.name) == ("toy", "toy-2")
    assert train(segmenter, iters=2, validate=False, resume=True).work_dir == second.work_dir


def test_a_named_folder_with_a_run_is_left_as_it_is(segmenter, trained):
    files = {p: p.read_bytes() for p in trained.work_dir.iterdir() if p.suffix in (".py", ".pth")}
    with pytest.raises(UserError, match=r"has reached iter_6\.pth.*--resume"):
        train(segmenter, work_dir=trained.work_dir, iters=2)
    assert len(files) == 4 and files == {path: path.read_bytes() for path in files}


def test_a_folder_in_use_is_refused(segmenter, tmp_path, monkeypatch):
    monkeypatch.setattr("mmtex.engine.runner.LOCK_PATIENCE", 0)
    with FileLock(tmp_path / ".lock"), pytest.raises(UserError, match="Another run is training"):
        train(segmenter, work_dir=tmp_path)


@pytest.mark.parametrize("failing", ["iter_4", "best_aAcc_iter_4"])
def test_a_full_disk_keeps_the_earlier_checkpoints(segmenter, monkeypatch, failing):
    write = Path.write_bytes

    def fill_up(path, content):
        if path.name.lstrip(".").startswith(failing):
            write(path, b"half")
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    monkeypatch.setitem(mmengine.hooks.CheckpointHook.rule_map, "greater", lambda new, old: True)
    options = {"max_keep_ckpts": 1, "save_best": "aAcc"}
    options = {f"default_hooks.checkpoint.{key}": value for key, value in options.items()}
    with pytest.raises(UserError, match=f"{failing}.pth: No space left"):
        train(segmenter, work_dir="run", cfg_options={**options, "train_cfg.val_interval": 2})
    last = "iter_2.pth" if failing == "iter_4" else "iter_4.pth"
    assert names("run") == ["best_aAcc_iter_2.pth", last]
    assert all(stored(Path("run", name))["state_dict"] for name in names("run"))


def test_old_checkpoints_are_pruned(segmenter, monkeypatch):
    monkeypatch.setitem(mmengine.hooks.CheckpointHook.rule_map, "greater", lambda new, old: True)
    options = {
        "default_hooks.checkpoint.max_keep_ckpts": 2,
        "default_hooks.checkpoint.save_best": "mIoU",
        "train_cfg.val_interval": 2,
    }
    train(segmenter, work_dir="run", cfg_options=options)
    assert names("run") == ["best_mIoU_iter_6.pth", "iter_4.pth", "iter_6.pth"]


@pytest.mark.parametrize(
    "key, message",
    [
        ("decode_head.conv_seg.bias", "loss is not finite at step 3"),
        ("backbone.bn1.running_mean", "running_mean is NaN after step 4"),
    ],
)
def test_nan_stops_training_and_is_never_saved(segmenter, key, message):
    hooks = {"custom_hooks": [dict(type="Poison", key=key, step=3)]}
    with pytest.raises(UserError, match=message):
        train(segmenter, work_dir="run", cfg_options=hooks)
    assert names("run") == ["iter_2.pth"]
