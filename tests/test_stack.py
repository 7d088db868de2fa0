import pytest

from mmtex import stack
from mmtex.errors import UserError


@pytest.mark.parametrize(
    "installed, absent, message",
    [
        ({"onedl-mmcv", "mmcv"}, None, "pip uninstall -y mmcv onedl-mmcv && pip install onedl-mme"),
        (set(), "mmseg", "pip install onedl-mmengine onedl-mmcv onedl-mmseg"),
        ({"mmengine", "mmcv"}, "mmseg", "pip install mmsegmentation$"),
        ({"mmsegmentation", "mmcv-lite"}, None, "cannot run on mmcv-lite"),
    ],
)
def test_a_broken_stack_gets_the_command_that_mends_it(monkeypatch, installed, absent, message):
    monkeypatch.setattr(stack, "_installed", installed.__contains__)
    monkeypatch.setattr(stack, "find_spec", lambda name: None if name == absent else name)
    with pytest.raises(UserError, match=message):
        stack.require("mmseg")
