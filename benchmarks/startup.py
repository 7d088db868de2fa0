"""How long the commands take to start"""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory

import torch

from benchmarks.measuring import time_in_turns
from benchmarks.tables import Row

COMMANDS = {
    "`mmtex train --help`": ["-m", "mmtex", "train", "--help"],
    "`import mmtex.layers`": ["-c", "import mmtex.layers"],
    "`import mmseg.apis`, for comparison": ["-c", "import mmseg.apis"],
    "`mmtex train`, one step of the quick start": (
        ["-m", "mmtex", "train", "pspnet_tiny_dsr_mosaics", "--iters", "1", "--no-validate"]
    ),
}


def rows(device: torch.device) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        run = partial(subprocess.run, cwd=folder, capture_output=True, check=True)
        works = [partial(run, [sys.executable, *words]) for words in COMMANDS.values()]
        for name, timing in zip(COMMANDS, time_in_turns(works, device), strict=True):
            yield {"Command": name, "Time": timing}
