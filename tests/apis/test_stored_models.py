from pathlib import Path

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from toy_runs import stored

from mmtex.apis import load_model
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
