"""Write model-index.yml and each family's metafile.yml from the configs."""

from pathlib import Path
from typing import Any

import yaml

from mmtex.apis import load_config, shipped_configs

CHECKOUT = Path(__file__).resolve().parents[1]
HEADER = "# Written by tools/write_metafiles.py.\n"
# Each folder's collection, and the title of its paper.
FAMILIES = {
    "baselines": ("Texture baselines", None),
    "classnet": (
        "CLASSNet",
        "Deep Texture Recognition via Exploiting Cross-Layer Statistical Self-Similarity",
    ),
    "dsr": ("DSR", "Deep Structure-Revealed Network for Texture Recognition"),
    "refiner": ("DetailRefiner", None),
}
TASKS = {"mmseg": "Semantic Segmentation", "mmpretrain": "Image Classification"}


def metafiles() -> dict[str, str]:
    """The text of each, by its path in the checkout."""
    contents: dict[str, Any] = {f"configs/{x}/metafile.yml": _family(x) for x in FAMILIES}
    contents["model-index.yml"] = {"Import": list(contents)}
    return {path: HEADER + yaml.safe_dump(x, sort_keys=False) for path, x in contents.items()}


def _family(folder: str) -> dict[str, Any]:
    name, paper = FAMILIES[folder]
    collection = {"Name": name, "README": f"configs/{folder}/README.md"}
    models = [_model(x, name) for x in shipped_configs().values() if x.parent.name == folder]
    return {
        "Collections": [collection | ({"Paper": {"Title": paper}} if paper else {})],
        "Models": models,
    }


def _model(path: Path, collection: str) -> dict[str, Any]:
    cfg = load_config(path)
    dataset = cfg.test_dataloader.dataset.type.removeprefix("mmtex.")
    return {
        "Name": path.stem,
        "In Collection": collection,
        "Config": f"configs/{path.parent.name}/{path.name}",
        # mmpretrain's inference_model chooses its inferencer by the task.
        "Results": [{"Task": TASKS[cfg.default_scope], "Dataset": dataset, "Metrics": {}}],
    }


if __name__ == "__main__":
    for name, text in metafiles().items():
        (CHECKOUT / name).write_text(text)
