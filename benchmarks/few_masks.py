"""`mmtex fit` against a U-Net on six tasks with few masks: mIoU, and seconds to fit"""

import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from benchmarks.peers import Predictor, fit_unet
from benchmarks.real_data import data_folder
from benchmarks.surface_tasks import TASKS, Pair, class_names, read_pairs, task_folder, write_pair
from benchmarks.tables import Ratio, Row
from mmtex.apis import fit, load_model, predict
from mmtex.evaluation.mask_scores import class_areas, ious_of

# A folder that holds only the training images -> what predicts.
Method = Callable[[Path], Predictor]


def with_mmtex(folder: Path, device: torch.device, quick: bool = False) -> Predictor:
    """Its time includes checking the data, scoring on held-out images, saving and loading."""
    model = load_model(fit(folder, folder / "model.pth", quick=quick, device=str(device)).model)
    return lambda image: predict(model, image).predictions[0].mask


def with_unet(folder: Path, device: torch.device, steps: int = 300) -> Predictor:
    return fit_unet(list(read_pairs(folder, "train")), len(class_names(folder)), device, steps)


def measure(
    method: Method, task: str, relabel: Callable[[Pair], Pair] = lambda pair: pair
) -> tuple[float, float]:
    """The mIoU on the task's test images, and the seconds that fitting took."""
    classes = class_names(source := task_folder(task))
    with TemporaryDirectory() as name:
        for number, pair in enumerate(read_pairs(source, "train")):
            write_pair(Path(name), "train", f"{number:03}", relabel(pair))
        Path(name, "classes.txt").write_text("\n".join(classes))
        start = time.perf_counter()
        predictor = method(Path(name))
        seconds = time.perf_counter() - start
    areas = [
        class_areas(x.mask, predictor(x.image), len(classes)) for x in read_pairs(source, "test")
    ]
    return float(np.nanmean(ious_of(np.sum(areas, 0)))), seconds


def table(
    methods: Mapping[str, Callable[[str], tuple[float, float]]], means: dict[str, np.ndarray]
) -> Iterator[Row]:
    """A row for each method. Its mean mIoU and seconds are left in ``means``."""
    if not (data_folder("surfaces") / "few_masks.json").exists():
        yield {"Not measured": f"there is no few_masks.json in {data_folder('surfaces')}"}
        return
    for name, run in methods.items():
        found = np.array([run(task) for task in TASKS])
        means[name] = found.mean(0)
        cells = ("{:.1f} in {:.0f} s".format(*pair) for pair in (*found, means[name]))
        yield {"Method": name} | dict(zip((*TASKS, "Mean"), cells, strict=True))


def rows(device: torch.device) -> Iterator[Row]:
    methods = {
        "`fit`": partial(with_mmtex, device=device),
        "`fit --quick`": partial(with_mmtex, device=device, quick=True),
        "U-Net": partial(with_unet, device=device),
    }
    means: dict[str, np.ndarray] = {}
    yield from table({name: partial(measure, x) for name, x in methods.items()}, means)
    for name, (gain, faster) in {"`fit`": (5, 2), "`fit --quick`": (0, 8)}.items():
        if means:
            (score, seconds), (rival, rivals_seconds) = means[name], means["U-Net"]
            yield {
                "Method": name,
                "Mean mIoU": Ratio(score, at_least=round(rival + gain, 1)),
                "Times faster than the U-Net": Ratio(rivals_seconds / seconds, at_least=faster),
            }
