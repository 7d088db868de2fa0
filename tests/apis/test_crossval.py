import json
import os
import signal
from pathlib import Path

import pytest
from mmengine.hooks import Hook
from mmengine.registry import HOOKS

from mmtex.apis import crossval, test
from mmtex.cli.main import main
from mmtex.errors import UserError
from mmtex.evaluation import Difference

STEPS = []


@HOOKS.register_module(force=True)
class StopOnce(Hook):
    def before_train_iter(self, runner, **_):
        STEPS.append((Path(runner.work_dir).name, runner.iter))
        assert runner.val_loop is None
        if len(STEPS) == 8:
            os.kill(os.getpid(), signal.SIGINT)


def child(parent, name, text):
    Path(name).write_text(f"_base_ = [{str(parent)!r}]\n{text}")
    return name


def test_it_pairs_configs_and_picks_up_where_it_stopped(classifier, capsys):
    plain = child(
        classifier,
        "plain.py",
        "model = dict(neck=dict(_delete_=True, type='mmtex.AveragePooling'))",
    )
    command = ["crossval", plain, str(classifier), "--splits", "1", "3", "--epochs", "1"]
    command += ["--cfg-options", "custom_hooks=[{'type': 'StopOnce'}]"]
    assert main(command) == 130
    assert main(command) == 0
    assert [(f"split{k}_seed0", step) for k in (1, 1, 3, 3) for step in range(3)] == STEPS

    stored = json.loads(Path("work_dirs/crossval/plain/crossval.json").read_text())
    alone = test(classifier, "work_dirs/crossval/toy_classifier/split3_seed0")["accuracy/top1"]
    assert stored["scores"]["toy_classifier"][1] == [alone]
    gap = stored["summaries"]["toy_classifier"]["mean"] - stored["summaries"]["plain"]["mean"]
    assert stored["differences"]["toy_classifier"]["mean"] == pytest.approx(gap)
    assert str(Difference(**stored["differences"]["toy_classifier"])) in capsys.readouterr().out

    command[command.index("--epochs") + 1] = "2"
    assert main(command) == 1
    assert "holds a run with epochs = 1, and this one has 2" in capsys.readouterr().err


def test_configs_with_other_test_images_are_not_paired(classifier):
    other = child(
        classifier, "other.py", "train_dataloader = test_dataloader = dict(dataset=dict(seed=5))"
    )
    with pytest.raises(UserError, match="different images in split 1"):
        crossval(classifier, other)
    assert not Path("work_dirs").exists()


def test_a_segmenter_is_run_over_seeds(segmenter):
    result = crossval(segmenter, seeds=[0, 1], iters=2)
    ((first, second),) = result.scores["toy"]
    assert result.metric == "mIoU" and result.summaries["toy"].mean == (first + second) / 2


def test_a_model_is_tested_on_the_split_that_it_was_trained_for(
    classifier, trained_classifier, capsys
):
    assert test(classifier, trained_classifier.checkpoint) == trained_classifier.metrics
    assert "split 2 of 10" in capsys.readouterr().out
    with pytest.raises(UserError, match="trained on 3 of these 3 images.*--split"):
        test(classifier, trained_classifier.checkpoint, split=1)
