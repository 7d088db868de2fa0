"""Where benchmarks and studies find real images."""

import os
from pathlib import Path


def data_folder(name: str, default_parent: str = "data") -> Path:
    return Path(os.environ.get("MMTEX_TEST_DATA", default_parent), name)
