"""Training and testing configs over their splits and seeds."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Any

from mmengine import dist
from mmengine.config import Config

from mmtex.apis.test import test
from mmtex.apis.train import train
from mmtex.atomic import replacing
from mmtex.config.loading import ConfigSource, build_dataset, config_name, load_config
from mmtex.engine.distributed import join_process_group
from mmtex.engine.runs import image_names
from mmtex.errors import UserError
from mmtex.evaluation.statistics import Difference, Spread


@dataclass(frozen=True)
class CrossValidation:
    """
    Attributes:
        metric: The name of the score.
        splits: The splits that were run.
        seeds: The seeds that were run on each.
        scores: For each config, a row for each split and a column for each seed.
        summaries: For each config, the mean and deviation of all its runs.
        differences: For each config but the first, its paired difference from the first.
        path: The same as JSON.
    """

    metric: str
    splits: list[int]
    seeds: list[int]
    scores: dict[str, list[list[float]]]
    summaries: dict[str, Spread]
    differences: dict[str, Difference]
    path: Path


def crossval(
    *configs: ConfigSource,
    data_root: str | Path | None = None,
    work_dir: str | Path = "work_dirs/crossval",
    splits: Sequence[int] | None = None,
    seeds: Sequence[int] = (0,),
    cfg_options: Mapping[str, Any] | None = None,
    **training: Any,
) -> CrossValidation:
    """Train and test each config on each split and seed, as ``mmtex crossval`` does.

    A run's score is its last checkpoint's, and training never loads the test images. Calling again
    reuses finished runs and resumes an unfinished one.

    Args:
        *configs: Paths, names of shipped configs, or `Config` objects, all on the same data.
        data_root: The data set's own folder.
        work_dir: Each run gets ``NAME/splitK_seedS`` in it.
        splits: By default, all that the data set has.
        seeds: For the weights, the order of the data and its augmentation.
        cfg_options: Edits to every config, as in `load_config`.
        **training: Passed to `train`: ``epochs``, ``iters``, ``batch_size``, ``amp`` and so on.
    """
    loaded = [load_config(c, data_root=data_root, cfg_options=cfg_options) for c in configs]
    named = {config_name(cfg): cfg for cfg in loaded}
    if not named or len(named) < len(loaded):
        raise UserError("Give one or more configs, with different file names: they name the runs.")
    join_process_group(loaded[0])
    count = getattr(build_dataset(loaded[0], "test"), "split_count", 1)
    splits, seeds = list(dict.fromkeys(splits or range(1, count + 1))), list(dict.fromkeys(seeds))

    runs = []
    for split in splits:  # Everything that can be refused is refused before the first run.
        versions = {name: load_config(cfg, split=split) for name, cfg in named.items()}
        images = _shared_test_images(versions, split)
        for seed, (name, cfg) in product(seeds, versions.items()):
            folder = Path(work_dir, name, f"split{split}_seed{seed}")
            runs.append((name, split, _Run(cfg, folder, images, {**training, "seed": seed})))
    found: dict[tuple[str, int], list[dict[str, float]]] = {}
    for name, split, run in runs:
        found.setdefault((name, split), []).append(run.scores())

    first, *others = named
    available = found[first, splits[0]][0]
    metric = "mIoU" if "mIoU" in available else next(iter(available))
    scores = {name: [[run[metric] for run in found[name, k]] for k in splits] for name in named}
    result = CrossValidation(
        metric,
        splits,
        seeds,
        scores,
        {name: Spread.of([x for row in rows for x in row]) for name, rows in scores.items()},
        {name: Difference.of(scores[name], scores[first]) for name in others},
        Path(work_dir, first, "crossval.json"),
    )
    _write_json(result.path, {k: v for k, v in asdict(result).items() if k != "path"})
    return result


class _Run:
    """One config, split and seed. Its folder records the settings, so none is reused for others."""

    def __init__(self, cfg: Config, folder: Path, images: str, training: dict[str, Any]) -> None:
        self.cfg, self.folder, self.training = cfg, folder, training
        self.record = folder / "run.json"
        given = {name: value for name, value in training.items() if value not in (None, False)}
        self.settings = _settings({**cfg.to_dict(), **given, "test images": images})
        self.stored = json.loads(self.record.read_text()) if self.record.exists() else {}
        before = self.stored.get("settings", self.settings)
        changed = [
            key for key in before | self.settings if before.get(key) != self.settings.get(key)
        ]
        if changed and (self.stored.get("scores") or any(folder.glob("*.pth"))):
            key = changed[0]
            raise UserError(
                f"{folder} holds a run with {key} = {before.get(key)}, and this one has "
                f"{self.settings.get(key)}. Go back to that, or choose another --work-dir."
            )

    def scores(self) -> dict[str, float]:
        if "scores" in self.stored:
            return self.stored["scores"]
        _write_json(self.record, {"settings": self.settings})
        result = train(self.cfg, work_dir=self.folder, resume=True, validate=False, **self.training)
        if result.checkpoint is None:
            raise UserError(f"{self.cfg.filename} saves no checkpoint, so there is none to test.")
        scores = test(self.cfg, result.checkpoint, work_dir=self.folder)
        _write_json(self.record, {"settings": self.settings, "scores": scores})
        return scores


def _settings(section: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Dotted keys and their values, without those that may change when a run is continued."""
    flat: dict[str, str] = {}
    for key, value in section.items():
        if isinstance(value, Mapping):
            flat |= _settings(value, f"{prefix}{key}.")
        elif key not in ("data_root", "num_workers", "launcher"):
            flat[f"{prefix}{key}"] = repr(value)
    return flat


def _shared_test_images(configs: Mapping[str, Config], split: int) -> str:
    digests = {}
    for name, cfg in configs.items():
        names = sorted(image_names(build_dataset(cfg, "test")))
        digests[name] = hashlib.sha256(repr(names).encode()).hexdigest()[:12]
    first = next(iter(digests))
    for name, digest in digests.items():
        if digest != digests[first]:
            raise UserError(
                f"{first} and {name} test on different images in split {split}, so they cannot be "
                "paired. Run them one at a time."
            )
    return digests[first]


@dist.master_only
def _write_json(path: Path, content: dict[str, Any]) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(content, indent=1))
