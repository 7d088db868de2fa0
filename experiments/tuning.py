"""Choosing settings, on the images of FMD's folds 6 to 10 alone."""

from collections.abc import Iterator

from benchmarks.real_data import data_folder
from benchmarks.tables import Row
from experiments.classifiers import classifier
from experiments.fmd_folds import tuning_halves
from experiments.probes import probe
from experiments.running import WORK, compare, on_data, paired_rows, write_lists
from experiments.trials import TRIALS
from mmtex.apis import load_config

PROBED = (1, 3, 10)


def trials() -> Iterator[Row]:
    """Each trial trains on one half of the tuning images, scores the other, and swaps them"""
    data = tuning_data()
    for pooling, recipes in TRIALS.items():
        names = [f"{pooling}{number:02}" for number in range(1, len(recipes) + 1)]
        configs = (classifier(recipe, **data) for recipe in recipes.values())
        result = compare("tuning", dict(zip(names, configs, strict=True)))
        for number, (name, change) in enumerate(zip(names, recipes, strict=True), 1):
            yield {
                "Trial": number,
                pooling: change,
                "Accuracy": f"{result.summaries[name].mean:.1f}",
            }


def probes() -> Iterator[Row]:
    """Inside the modules after some of those trials, on the first split's unseen half"""
    for pooling in ("class", "dsr"):
        for number in PROBED:
            readings = probe(WORK / f"tuning/{pooling}{number:02}/split1_seed0")
            yield {f"{pooling} trial": number} | {k: f"{v:.3g}" for k, v in readings.items()}


def unfrozen() -> Iterator[Row]:
    """The default for users' data against CLASSNet, with every stage trained, on the same halves"""
    classnet, faster = load_config("classnet_r18_fmd"), {"lr_mult": 10}
    classnet.optim_wrapper.paramwise_cfg = {"custom_keys": {"neck": faster, "head": faster}}
    data = tuning_data()
    configs = {
        "class_new_layers_x10": on_data(classnet, **data),
        "default": on_data(load_config("classification"), **data),
    }
    return paired_rows(compare("unfrozen", configs, epochs=5))


def tuning_data() -> dict[str, str]:
    root = data_folder("FMD")
    lists = write_lists("tuning", tuning_halves(root))
    return {"type": "mmtex.ImageList", "data_root": str(root), "lists": lists}
