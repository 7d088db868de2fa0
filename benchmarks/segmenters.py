"""Segmenters on 512 x 512 crops, against mmseg's own without DSR"""

from collections.abc import Iterator
from typing import Any

import torch
from mmengine.config import Config
from mmengine.structures import PixelData
from mmseg.structures import SegDataSample

from benchmarks.measuring import peak_bytes, time_in_turns
from benchmarks.models import Trainee
from benchmarks.tables import Ratio, Row, megabytes
from mmtex.apis import load_config
from mmtex.apis.configs import shipped_folder


def crops(count: int, size: tuple[int, int] = (512, 512), classes: int = 150) -> dict[str, Any]:
    samples = [SegDataSample(metainfo={"ori_shape": size, "img_shape": size}) for _ in range(count)]
    for sample in samples:
        sample.gt_sem_seg = PixelData(data=torch.randint(classes, (1, *size)))
    images = list(torch.randint(256, (count, 3, *size), dtype=torch.uint8))
    return {"inputs": images, "data_samples": samples}


def stock(family: str, device: torch.device) -> Config:
    name = f"{family}/{family}_r50-d8_4xb4-160k_ade20k-512x512.py"
    cfg = load_config(shipped_folder("mmseg") / "configs" / name)
    if device.type == "cuda":  # What its --amp sets.
        cfg.optim_wrapper.update(type="AmpOptimWrapper", loss_scale="dynamic")
    return cfg


def ladder(family: str, device: torch.device) -> dict[str, Config]:
    """From mmseg's model to the shipped one, a change at a time."""
    if family == "encnet":
        return {
            "mmseg's EncNet": stock(family, device),
            "`encnet_r50_dsr_ade20k`": load_config("encnet_r50_dsr_ade20k"),
        }
    steps = {
        name: stock(family, device)
        for name in ("mmseg's PSPNet", "fused loss and prediction", "and pooled pyramid")
    }
    for cfg in list(steps.values())[1:]:
        cfg.model.type = "mmtex.EncoderDecoder"
    cfg.model.decode_head.type = "mmtex.PSPHead"
    steps["and the shipped stem and GPU settings"] = load_config("pspnet_r50_ade20k")
    steps["and DSR: `pspnet_r50_dsr_ade20k`"] = load_config("pspnet_r50_dsr_ade20k")
    if device.type == "cuda":
        steps["and `compile=True`"] = load_config(
            "pspnet_r50_dsr_ade20k", cfg_options={"compile": True}
        )
    return steps


def rows(device: torch.device) -> Iterator[Row]:
    batch = crops(2 if device.type == "cpu" else 16)
    # The least speed-up of a step and of a prediction, and the largest share of memory.
    targets = (1.25, 1.1, 1) if device.type == "cpu" else (2, 1.5, 0.7)
    costs = {}
    for family in ("pspnet", "encnet"):
        trainees = {
            name: Trainee(cfg, batch, device) for name, cfg in ladder(family, device).items()
        }
        steps = time_in_turns([trainee.step for trainee in trainees.values()], device)
        peaks = [peak_bytes(trainee.step, device) for trainee in trainees.values()]
        for trainee in trainees.values():
            trainee.batch = crops(1)  # As validation runs.
        predictions = time_in_turns([trainee.predict for trainee in trainees.values()], device)
        for name, step, peak, prediction in zip(trainees, steps, peaks, predictions, strict=True):
            faster, quicker, smaller = targets if "pspnet_r50_dsr" in name else (None, None, None)
            costs[name] = trainees[name].multiply_adds(), step.median
            yield {
                "Model": name,
                f"Step of {len(batch['inputs'])}": step,
                "Times faster": Ratio(steps[0].median / step.median, at_least=faster),
                "Peak": megabytes(peak),
                "Share": Ratio(peak / peaks[0], at_most=smaller),
                "Prediction of 1": prediction,
                "Times quicker": Ratio(predictions[0].median / prediction.median, at_least=quicker),
            }
    whole, _, _, without, with_dsr, *_ = costs.values()
    for index, (cost, most) in enumerate((("multiply-adds", 5), ("step time", 10))):
        added = 100 * (with_dsr[index] - without[index])
        yield {
            "DSR adds": cost,
            "% of mmseg's PSPNet": Ratio(added / whole[index], at_most=most),
            "% of `pspnet_r50_ade20k`": Ratio(added / without[index]),
        }
