"""Whether bfloat16 on a CPU changes scores by more than a seed does."""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from benchmarks.real_data import data_folder
from benchmarks.tables import Row
from experiments.running import compare, paired_rows
from mmtex.apis import fit, load_config, predict


def training() -> Iterator[Row]:
    """Training in float32 and in bfloat16, over three seeds"""
    birds = {"data_root": data_folder("CUB_200_2011") / "images", "splits": [1], "epochs": 5}
    for name, options in (("pspnet_tiny_dsr_mosaics", {}), ("classification", birds)):
        configs = {
            f"{name}_{precision}": load_config(name, cfg_options={"accelerate": accelerate})
            for precision, accelerate in (("float32", False), ("bfloat16", True))
        }
        with patch.dict(os.environ, MMTEX_CPU_BFLOAT16="1"):
            yield from paired_rows(compare("precision", configs, seeds=(0, 1, 2), **options))


def fitting() -> Iterator[Row]:
    """`fit --quick` on FMD in each precision, and both models' labels for MINC-2500's images"""
    labels = []
    for precision, setting in (("float32", "0"), ("bfloat16", "1")):
        with TemporaryDirectory() as folder, patch.dict(os.environ, MMTEX_CPU_BFLOAT16=setting):
            result = fit(data_folder("FMD") / "image", Path(folder, "model.pth"), quick=True)
            found = predict(result.model, data_folder("minc-2500") / "images").predictions
        labels.append(np.array([prediction.label for prediction in found]))
        yield {
            "Fitted in": precision,
            "Held-out accuracy": result.accuracy,
            "Labels as float32's": f"{np.sum(labels[-1] == labels[0])} of {len(found)}",
        }
