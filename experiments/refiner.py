"""Whether DSR, the refiner and its gate help a fine-tuned PSPNet."""

import json
from collections.abc import Iterator

import numpy as np
from mmengine.config import Config

from benchmarks.real_data import data_folder
from benchmarks.surface_tasks import TASKS, task_folder
from benchmarks.tables import Row
from experiments.running import WORK, compare, on_data
from mmtex.apis import load_config
from mmtex.evaluation.statistics import Difference

SEEDS, WHOLE_CAMVID = (0, 1, 2), "CamVid_whole"
# With no gate, this width gives about the same time for a step, and more multiply-adds.
PLAIN_BRANCH = {"model.refiner.gate": False, "model.refiner.channels": 24}
MODELS = {
    "PSPNet": ("pspnet_r18-c4_camvid", {}),
    "DSRNeck": ("pspnet_r18-c4_dsr_camvid", {}),
    "plain_branch": ("pspnet_r18-c4_refiner_camvid", PLAIN_BRANCH),
    "refiner": ("pspnet_r18-c4_refiner_camvid", {}),
}
PAIRS = (("DSRNeck", "PSPNet"), ("refiner", "PSPNet"), ("refiner", "plain_branch"))


def config_for(task: str, model: str, tuning: bool = False) -> Config:
    name, options = MODELS[model]
    cfg = load_config(name, cfg_options={"log_level": "WARNING", **options})
    if task == WHOLE_CAMVID:
        return on_data(cfg, data_root=str(data_folder("surfaces") / "CamVid"))
    cfg.model.decode_head.num_classes = None
    cfg.model.data_preprocessor.size = (128, 128)
    cfg.train_dataloader.dataset.pipeline[2].crop_size = (128, 128)
    cfg.train_dataloader.batch_size = cfg.recipe.batch_size = 6
    folder = str(task_folder(task, tuning))
    return on_data(cfg, type="mmtex.SegmentationFolder", data_root=folder)


def rows() -> Iterator[Row]:
    """PSPNet alone, with DSRNeck, with a plain branch and with the refiner: mIoU / boundary IoU"""
    scores = {task: _scores(task) for task in (*TASKS, WHOLE_CAMVID)}
    surfaces = [scores[task] for task in TASKS if task != "CamVid"]
    scores["mean of the five surface tasks"] = np.mean(surfaces, 0)
    for task, table in scores.items():
        by_model = dict(zip(MODELS, table, strict=True))
        yield (
            {"Task": task}
            | {model: "{:.1f} / {:.1f}".format(*own.mean(0)) for model, own in by_model.items()}
            | {
                f"{model} over {base}": Difference.of(*([by_model[x][:, 0]] for x in (model, base)))
                for model, base in PAIRS
            }
        )


def _scores(task: str) -> np.ndarray:
    """[models, seeds, 2]."""
    configs = {model: config_for(task, model) for model in MODELS}
    compare(f"refiner/{task}", configs, SEEDS, iters=None if task == WHOLE_CAMVID else 300)
    runs = (WORK / f"refiner/{task}/{x}/split1_seed{seed}" for x in MODELS for seed in SEEDS)
    found = [json.loads((run / "run.json").read_text())["scores"] for run in runs]
    return np.reshape([[x["mIoU"], x["bIoU"]] for x in found], (len(MODELS), len(SEEDS), 2))
