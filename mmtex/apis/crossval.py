"""Training and testing configs over their splits and seeds."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from mmengine.config import Config

from mmtex.apis.test import test
from mmtex.apis.train import train
from mmtex.checkpoints.sources import read_source
from mmtex.config.datasets import build_dataset
from mmtex.config.loading import ConfigSource, config_name, load_config
from mmtex.datasets.wrappers import split_count
from mmtex.engine.data_check import require_sound_data, require_unseen_data
from mmtex.engine.distributed import join_process_group
from mmtex.engine.runs import image_names
from mmtex.errors import UserError
from mmtex.evaluation.run_record import RunRecord, write_json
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
    groups: str | None = None,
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
        groups: For your own folder, a regular expression that names the object in each image.
        cfg_options: Edits to every config, as in `load_config`.
        **training: Passed to `train`: ``epochs``, ``iters``, ``batch_size``, ``amp`` and so on.
    """
    loaded = [
        load_config(c, data_root=data_root, groups=groups, cfg_options=cfg_options) for c in configs
    ]
    named = {config_name(cfg): cfg for cfg in loaded}
    if not named or len(named) < len(loaded):
        raise UserError("Give one or more configs, with different file names: they name the runs.")
    join_process_group(loaded[0])
    count = split_count(build_dataset(loaded[0], "test"))
    splits, seeds = list(dict.fromkeys(splits or range(1, count + 1))), list(dict.fromkeys(seeds))

    runs = []
    for split in splits:  # Everything that can be refused is refused before the first run.
        versions = {name: load_config(cfg, split=split) for name, cfg in named.items()}
        contents = {name: _checked_data(cfg) for name, cfg in versions.items()}
        _require_pairs(contents, split)
        for seed, (name, cfg) in product(seeds, versions.items()):
            options = {**training, "seed": seed}
            given = {key: value for key, value in options.items() if value not in (None, False)}
            folder = Path(work_dir, name, f"split{split}_seed{seed}")
            record = RunRecord(folder, {**cfg.to_dict(), **given}, contents[name])
            runs.append((name, split, partial(_scores, cfg, record, options)))
    found: dict[tuple[str, int], list[dict[str, float]]] = {}
    for name, split, finish in runs:
        found.setdefault((name, split), []).append(finish())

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
    write_json(result.path, {k: v for k, v in asdict(result).items() if k != "path"})
    return result


def _checked_data(cfg: Config) -> dict[str, str]:
    """The digests of a split's two subsets, once they are known to be sound and apart."""
    subsets = {name: build_dataset(cfg, name) for name in ("train", "test")}
    report = require_sound_data(subsets, cfg)
    if source := cfg.get("load_from"):
        require_unseen_data(subsets["test"], read_source(source).provenance, str(source), cfg)
    if report is None or report.contents.keys() != subsets.keys():  # Only their names are known.
        return {name: _digest(sorted(image_names(x))) for name, x in subsets.items()}
    return {name: contents.digest for name, contents in report.contents.items()}


def _digest(names: list[str]) -> str:
    return hashlib.sha256(ascii(names).encode()).hexdigest()[:24]


def _require_pairs(contents: Mapping[str, Mapping[str, str]], split: int) -> None:
    first, *others = contents
    for name in others:
        if contents[name]["test"] != contents[first]["test"]:
            raise UserError(
                f"{first} and {name} test on different images in split {split}, so they cannot be "
                "paired. Run them one at a time."
            )


def _scores(cfg: Config, record: RunRecord, training: dict[str, Any]) -> dict[str, float]:
    if record.scores is not None:
        return record.scores
    record.write()
    result = train(cfg, work_dir=record.folder, resume=True, validate=False, **training)
    if result.checkpoint is None:
        raise UserError(f"{cfg.filename} saves no checkpoint, so there is none to test.")
    scores = test(cfg, result.checkpoint, work_dir=record.folder)
    record.write(scores)
    return scores
