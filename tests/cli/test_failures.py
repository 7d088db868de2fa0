import pytest
import torch

from mmtex.cli import train
from mmtex.cli.main import main


def test_running_out_of_memory_says_what_to_lower(monkeypatch, capsys):
    monkeypatch.setattr(train, "run", lambda **_: torch.empty(2**60, dtype=torch.uint8))
    assert main(["train", "config"]) == 1
    error = capsys.readouterr().err
    assert "Lower --batch-size" in error and error.count("\n") == 1


def test_a_traceback_comes_only_when_asked_for(capsys):
    assert main(["train", "no_such_config"]) == 1 and "Traceback" not in capsys.readouterr().err
    with pytest.raises(Exception, match="neither a file nor"):
        main(["train", "no_such_config", "--traceback"])
