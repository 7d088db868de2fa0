"""A page of figures about one trained model, or two."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mmtex.analysis import report_sections
from mmtex.analysis.figures import figure_style
from mmtex.analysis.report_page import earlier_figures, write_report
from mmtex.apis.test import follow_checkpoint
from mmtex.checkpoints.checkpoint import read_checkpoint
from mmtex.checkpoints.classes import class_names, require_same_classes
from mmtex.config.loading import build_dataset, load_config
from mmtex.engine.allocator import keep_freed_memory
from mmtex.engine.banner import describe_data
from mmtex.engine.data_check import require_unseen
from mmtex.engine.runs import image_names
from mmtex.errors import UserError
from mmtex.evaluation.run_logs import read_curves
from mmtex.inference.mode import inferring
from mmtex.inference.outcomes import ClassifierOutcomes, SegmenterOutcomes
from mmtex.inference.stored_model import StoredModel, load_model


@dataclass(frozen=True)
class ReportResult:
    """
    Attributes:
        page: The HTML file. The figures lie beside it, as SVG.
        scores: For each run by name, its scores in percent.
    """

    page: Path
    scores: dict[str, dict[str, float]]


def report(
    work_dir: str | Path,
    other: str | Path | None = None,
    *,
    out: str | Path | None = None,
    data_root: str | Path | None = None,
    limit: int | None = None,
    device: str | None = None,
) -> ReportResult:
    """Test a trained model and draw what it does, as ``mmtex report`` does.

    Args:
        work_dir: A work folder, or a model file.
        other: Another, tested on the same images, to compare it with.
        out: The folder to write; by default ``report`` in the work folder, or beside the file.
        data_root: The data set's own folder, if it is not where it was in training.
        limit: Test on a seeded sample of this many images.
        device: Such as ``cpu`` or ``cuda:1``. By default a GPU, if there is one.
    """
    if limit is not None and limit < 1:
        raise UserError(f"--limit must be at least 1, but it is {limit}.")
    sources = [Path(x).expanduser() for x in (work_dir, other) if x is not None]
    models = [load_model(source, device) for source in sources]
    first = sources[0]
    beside = first / "report" if first.is_dir() else first.with_name(f"{first.stem}_report")
    earlier_figures(folder := Path(out or beside).expanduser())
    datasets = [_test_data(model, data_root) for model in models]
    if other is not None:
        require_same_classes(models[0].classes, models[1].classes, *map(str, sources))
        if image_names(datasets[0]) != image_names(datasets[1]):
            raise UserError(
                f"{work_dir} and {other} are tested on different images, so they cannot be "
                "compared. Train both on one data set and split."
            )
    indices = np.sort(np.random.default_rng(0).permutation(len(datasets[0]))[:limit]).tolist()

    keep_freed_memory()
    runs = {}
    for name, model, dataset in zip(_run_names(sources), models, datasets, strict=True):
        kind = SegmenterOutcomes if model.segments else ClassifierOutcomes
        with inferring(model.module):
            outcomes = kind(model.module, dataset, indices, len(model.classes))
        # A fitted model's folder may hold the logs of anything else.
        logs = read_curves(model.checkpoint.parent) if "work_dir" in model.config else {}
        unit = "epoch" if "max_epochs" in model.config.train_cfg else "step"
        runs[name] = report_sections.Run(str(model.checkpoint), outcomes, logs, unit)

    sample = f"a random {len(indices)} of " * (len(indices) < len(datasets[0]))
    summary = report_sections.summary(runs, sample + describe_data(datasets[0]))
    with figure_style():
        sections = report_sections.sections(runs, models[0].classes, models[0].colours)
        page = write_report(folder, " against ".join(runs), summary, sections)
    scores = {name: run.outcomes.scores() for name, run in runs.items()}
    return ReportResult(page, scores)


def _test_data(model: StoredModel, data_root: str | Path | None) -> Any:
    cfg = load_config(model.config, data_root=data_root)
    meta = read_checkpoint(model.checkpoint)["meta"]
    follow_checkpoint(cfg, meta, None)
    dataset, source = build_dataset(cfg, "test"), str(model.checkpoint)
    require_same_classes(model.classes, class_names(dataset.metainfo), source, "the data")
    require_unseen(dataset, meta.get("plan", {}), source)
    return dataset


def _run_names(sources: list[Path]) -> list[str]:
    """Their last parts, or what first tells them apart."""
    paths = [source.resolve() for source in sources]
    for parts in zip(*(reversed(path.parts) for path in paths), strict=False):
        if len(set(parts)) == len(parts):
            return list(parts)
    raise UserError(f"{sources[0]} cannot be compared with itself.")
