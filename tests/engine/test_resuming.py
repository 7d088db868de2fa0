import os
import shutil
import signal
from pathlib import Path

import pytest
import torch
from mmengine.hooks import Hook
from mmengine.registry import HOOKS, TRANSFORMS
from PIL import Image
from torch.testing import assert_close
from toy_runs import stored, zero_the_middle

from mmtex.apis import load_config, train
from mmtex.engine import Runner
from mmtex.errors import Stopped, UserError

LOADED, RATES = [], []


@TRANSFORMS.register_module(force=True)
class NoteLoading:
    def __call__(self, sample):
        LOADED.append(sample["img_path"])
        return sample


@HOOKS.register_module(force=True)
class Watch(Hook):
    def __init__(self, signal_at=None):
        self.signal_at = signal_at

    def before_train_iter(self, runner, **_):
        RATES.append(runner.optim_wrapper.param_groups[0]["lr"])
        if runner.iter + 1 == self.signal_at:
            os.kill(os.getpid(), signal.SIGTERM)


def watched(segmenter, by_epoch=False, signal_at=None):
    LOADED.clear(), RATES.clear()
    cfg = load_config(segmenter)
    cfg.train_dataloader.dataset.pipeline.insert(0, dict(type="NoteLoading"))
    cfg.custom_hooks = [dict(type="Watch", signal_at=signal_at)]
    if by_epoch:
        cfg.train_cfg = dict(by_epoch=True, max_epochs=3, val_interval=3)
        cfg.train_dataloader.sampler.type = "DefaultSampler"
        cfg.param_scheduler = [dict(type="CosineAnnealingLR")]
        cfg.default_hooks.checkpoint.update(by_epoch=True, interval=1)
    return cfg


@pytest.mark.parametrize(
    "by_epoch, stop, bfloat16", [(False, 3, "0"), (True, 3, "0"), (True, 4, "0"), (False, 3, "1")]
)
def test_a_stopped_run_continues_exactly_without_loading_old_batches(
    segmenter, monkeypatch, by_epoch, stop, bfloat16
):
    monkeypatch.setenv("MMTEX_CPU_BFLOAT16", bfloat16)
    whole = train(watched(segmenter, by_epoch), work_dir="whole")
    images, rates = list(LOADED), list(RATES)
    assert len(images) == 12  # Five images make two batches an epoch: the odd one is left out.

    with pytest.raises(Stopped, match=f"after step {stop}. Saved .*iter_{stop}.pth"):
        train(watched(segmenter, by_epoch, signal_at=stop), work_dir="broken")
    resumed = train(watched(segmenter, by_epoch), work_dir="broken", resume=True, seed=99)

    assert (images[2 * stop :], rates[stop:]) == (LOADED, RATES)
    assert resumed.metrics == whole.metrics
    a, b = stored(resumed.checkpoint), stored(whole.checkpoint)
    assert_close(a["state_dict"], b["state_dict"], rtol=0, atol=0)
    assert_close(a["optimizer"]["state"], b["optimizer"]["state"], rtol=0, atol=0)


@pytest.mark.parametrize("by_epoch, longer", [(False, dict(iters=10)), (True, dict(epochs=5))])
def test_a_lengthened_run_follows_the_new_schedule(segmenter, by_epoch, longer, capsys):
    train(watched(segmenter, by_epoch), work_dir="long", validate=False, **longer)
    expected = RATES[6:]
    train(watched(segmenter, by_epoch), work_dir="short", validate=False)
    train(watched(segmenter, by_epoch), work_dir="short", validate=False, resume=True, **longer)
    assert pytest.approx(expected) == RATES and len(RATES) == 4
    assert "following the edited steps" in capsys.readouterr().out


def test_a_copied_folder_resumes_from_itself(segmenter, trained, tmp_path):
    shutil.copytree(trained.work_dir, "copy")
    (tmp_path / "copy/iter_6.pth").unlink()
    result = train(watched(segmenter), work_dir="copy", resume=True, load_from=trained.checkpoint)
    assert len(RATES) == 2 and result.checkpoint == tmp_path / "copy/iter_6.pth"


def test_a_finished_run_is_only_scored(segmenter, trained):
    shutil.copytree(trained.work_dir, "copy")
    assert train(watched(segmenter), work_dir="copy", resume=True).metrics == trained.metrics
    assert RATES == []


def test_resuming_nothing_says_so(segmenter, capsys):
    train(segmenter, resume=True, iters=1)
    assert "no checkpoint, so this run starts afresh" in capsys.readouterr().out


def test_weights_alone_cannot_be_resumed(segmenter, trained):
    torch.save(stored(trained.checkpoint)["state_dict"], "weights.pth")
    with pytest.raises(UserError, match="no optimiser state.*--load-from"):
        train(segmenter, resume="weights.pth", work_dir="new")


def test_another_batch_size_cannot_be_resumed(segmenter, trained):
    with pytest.raises(UserError, match="images a step = 2, and this run has 4"):
        train(segmenter, resume=trained.checkpoint, work_dir="new", batch_size=4)


def test_a_damaged_latest_checkpoint_offers_the_one_before(segmenter, trained):
    shutil.copytree(trained.work_dir, "run")
    zero_the_middle("run/iter_6.pth")
    with pytest.raises(UserError, match=r"(?s)iter_6.pth is damaged.*--resume .*run/iter_4.pth"):
        train(segmenter, work_dir="run", resume=True)
    with pytest.raises(UserError, match="has reached iter_6"):
        train(segmenter, resume="run/iter_2.pth")
    assert train(segmenter, resume="run/iter_4.pth").metrics == trained.metrics


@pytest.mark.parametrize("kind", ["images", "masks"])
def test_content_decides_whether_the_data_is_the_same(segmenter, trained, kind):
    shutil.copytree(segmenter.parent / "data", "moved")
    options = dict(data_root="moved", resume=trained.work_dir / "iter_4.pth", validate=False)
    assert train(segmenter, work_dir="same", **options).checkpoint
    image = Image.open(path := f"moved/{kind}/train/0.png")
    image.putpixel((0, 0), 1)
    image.save(path)
    with pytest.raises(UserError, match="other images, labels or masks"):
        train(segmenter, work_dir="changed", **options)


def test_a_resumed_runner_validates_the_stored_weights(segmenter, trained):
    runner = Runner.from_cfg(load_config(segmenter, cfg_options={"work_dir": "new"}))
    runner.resume(str(trained.checkpoint))
    assert runner.iter == 6 and runner.val() == trained.metrics


def test_a_runs_own_config_resumes_it_unedited_and_is_left_as_it_is(trained, capsys):
    shutil.copytree(trained.work_dir, "run")
    text = Path("run/toy.py").read_text()
    train("run/toy.py", work_dir="run", resume=True)
    assert "edited" not in capsys.readouterr().out and Path("run/toy.py").read_text() == text
