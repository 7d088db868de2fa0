import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from toy_runs import stored, write_objects, write_own_classifier

from mmtex.apis import load_model, test, train
from mmtex.errors import UserError

# Written by the release that introduced each format. They are never written again.
RELEASED = sorted(Path(__file__).with_name("released").glob("*.pth"))


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_a_released_checkpoint_gives_the_output_that_it_gave_then(path):
    model, then = load_model(path, "cpu"), np.load(path.with_suffix(".npz"))
    assert model.classes == then["classes"].tolist()
    with torch.no_grad():
        found = model.module(model.batch([model.prepare(then["image"])])["inputs"])
    assert_close(found, torch.from_numpy(then["logits"]), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(
    "edit, message",
    [
        (lambda text: text + "\nx = open('ran', 'w')", "not plain data"),
        (lambda text: text + "\nmodel = dict(type='os.mkdir', path='ran')", "names os.mkdir"),
    ],
)
def test_a_stored_config_runs_no_code(trained, edit, message):
    checkpoint = stored(trained.checkpoint)
    checkpoint["meta"]["cfg"] = edit(checkpoint["meta"]["cfg"])
    torch.save(checkpoint, "edited.pth")
    with pytest.raises(UserError, match=message):
        load_model("edited.pth")
    assert not Path("ran").exists()


def released(name):
    return Path(__file__).with_name("released") / name


@pytest.mark.parametrize("number", [1, 2])
def test_a_released_run_resumes_to_the_weights_and_the_score_that_it_had_then(number):
    write_objects("set")
    then = np.load(released(f"format{number}_run.npz"))
    Path("run").mkdir()
    shutil.copy(released(f"format{number}_run.pth"), "run/epoch_1.pth")
    result = train(write_own_classifier(), split=2, work_dir="run", resume=True)
    weight = stored(result.checkpoint)["state_dict"]["head.fc.weight"]
    assert_close(weight, torch.from_numpy(then["final_weight"]), rtol=1e-3, atol=1e-5)
    assert (
        result.metrics["accuracy/top1"]
        == test("own.py", "run")["accuracy/top1"]
        == then["accuracy"]
    )


def test_format_1_loses_no_guard_and_gains_the_new_ones():
    config, run = write_own_classifier(), released("format1_run.pth")
    write_objects("moved")
    assert test(config, run, data_root="moved")
    with pytest.raises(UserError, match="was trained on 4 of these 4"):
        test(config, run, data_root="moved", split=3)
    with pytest.raises(UserError, match="was trained on"):
        train(config, data_root="moved", load_from=run, split=3)
    with pytest.raises(UserError, match="was trained on 4 of these 4"):
        test(config, released("format1_fitted.pth"), data_root="moved")

    Path("moved/a/object0/0.png").rename("moved/a/object0/renamed.png")
    with pytest.raises(UserError, match="not known which of these it has seen"):
        test(config, run, data_root="moved")
    with pytest.raises(UserError, match="other images, labels or masks"):
        train(config, data_root="moved", resume=run, work_dir="resumed", split=2)
