"""The commands on large images: time, and the most memory that the process held"""

import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import torch
from skimage import data as photographs

from benchmarks.tables import Ratio, Row

# The command, and then its own peak. The one that `wait` gives starts from its parent's.
_COMMAND = """
from mmtex.cli.main import run_as_program
status = run_as_program()
print(open("/proc/self/status").read())
raise SystemExit(status)
"""


def write_scene(root: Path, name: str, height: int, width: int, seed: int) -> None:
    """Blobs of gravel in grass."""
    rng = np.random.default_rng(seed)
    blobs = rng.normal(size=(height // 128, width // 128)).astype(np.float32)
    mask = cv2.resize(blobs, (width, height), interpolation=cv2.INTER_CUBIC) > 0.8
    tiles = height // 512 + 1, width // 512 + 1
    gravel, grass = (
        np.tile(x(), tiles)[:height, :width] for x in (photographs.gravel, photographs.grass)
    )
    files = {
        f"images/{name}.jpg": np.where(mask, gravel, grass),
        f"masks/{name}.png": np.uint8(mask),
    }
    for path, pixels in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(root / path), pixels)


def timed(task: str, most_gigabytes: float, *words: object) -> Row:
    start = time.perf_counter()
    command = [sys.executable, "-c", _COMMAND, *map(str, words)]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", printed)
    return {
        "Task": task,
        "Seconds": f"{time.perf_counter() - start:.0f}",
        "GB": Ratio(int(kilobytes) * 1024 / 1e9, at_most=most_gigabytes),
    }


def rows(device: torch.device) -> Iterator[Row]:
    with TemporaryDirectory() as name:
        folder, options = Path(name), ("--device", device)
        for number in range(200):
            write_scene(folder / "set", str(number), 2048, 2048, number)
        model = folder / "model.pth"
        yield timed("fit 200 of 2048 x 2048", 8, "fit", folder / "set", "--out", model, *options)
        for height, width in (2000, 2500), (6250, 8000):
            write_scene(scene := folder / str(height), "scene", height, width, 0)
            words = "predict", model, scene / "images", "--out", scene / "found", *options
            yield timed(f"predict {height * width / 1e6:.0f} megapixels", 2, *words)
