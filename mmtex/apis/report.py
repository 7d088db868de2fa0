"""A page of figures about one trained model, or two."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.config import Config

from mmtex.analysis import report_sections
from mmtex.analysis.figures import figure_style
from mmtex.analysis.model_description import describe_model
from mmtex.analysis.report_page import PAGE, earlier_figures, write_report
from mmtex.checkpoints.checkpoint import Checkpoint
from mmtex.checkpoints.classes import class_names, require_same_classes
from mmtex.checkpoints.held_out import HeldOut
from mmtex.checkpoints.sources import read_source
from mmtex.config.datasets import build_dataset, follow_checkpoint
from mmtex.config.loading import load_config
from mmtex.datasets.splits import MissingSubset
from mmtex.engine.banner import data_summary
from mmtex.engine.data_check import check_data_of, require_sound_data, require_unseen_data
from mmtex.engine.runs import image_names
from mmtex.errors import UserError
from mmtex.evaluation.run_logs import read_curves
from mmtex.inference.mode import inferring
from mmtex.inference.outcomes import ClassifierOutcomes, SegmenterOutcomes
from mmtex.inference.stored_model import open_model
from mmtex.outputs import require_writable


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
    overwrite: bool = False,
    device: str | None = None,
) -> ReportResult:
    """Test a trained model and draw what it does, as ``mmtex report`` does.

    Args:
        work_dir: A work folder, or a model file.
        other: Another, tested on the same images, to compare it with.
        out: The folder to write; by default ``report`` in the work folder, or beside the file.
        data_root: The data set's own folder, if it is not where it was in training.
        limit: Test on a seeded sample of this many images.
        overwrite: Replace an earlier report.
        device: Such as ``cpu`` or ``cuda:1``. By default a GPU, if there is one.
    """
    if limit is not None and limit < 1:
        raise UserError(f"--limit must be at least 1, but it is {limit}.")
    sources = [Path(x).expanduser() for x in (work_dir, other) if x is not None]
    checkpoints = [read_source(source) for source in sources]
    models = [open_model(checkpoint, device) for checkpoint in checkpoints]
    first = sources[0]
    beside = first / "report" if first.is_dir() else first.with_name(f"{first.stem}_report")
    earlier_figures(folder := Path(out or beside).expanduser())
    require_writable(folder / PAGE, overwrite)
    datasets, stored = zip(*(_test_data(x, data_root) for x in checkpoints), strict=True)
    if other is not None:
        require_same_classes(models[0].classes, models[1].classes, *map(str, sources))
        if image_names(datasets[0]) != image_names(datasets[1]):
            raise UserError(
                f"{work_dir} and {other} are tested on different images, so they cannot be "
                "compared. Train both on one data set and split."
            )
    scored = set(range(len(datasets[0]))).intersection(*(x.images for x in stored if x))
    if not scored:
        raise UserError(f"{work_dir} and {other} held out no image in common.")
    indices = np.sort(np.random.default_rng(0).permutation(sorted(scored))[:limit]).tolist()

    runs = {}
    for name, model, dataset, held_out in zip(
        _run_names(sources), models, datasets, stored, strict=True
    ):
        tested = model.module, dataset, indices, model.classes
        with inferring(model.module):
            outcomes = (
                SegmenterOutcomes(*tested, model.speck_limits, held_out)
                if model.segments
                else ClassifierOutcomes(*tested, held_out)
            )
        # A fitted model's folder may hold the logs of anything else.
        logs = read_curves(model.checkpoint.parent) if "work_dir" in model.config else {}
        unit = "epoch" if "max_epochs" in model.config.train_cfg else "step"
        runs[name] = report_sections.Run(
            model.checkpoint.name, describe_model(model), outcomes, logs, unit
        )

    sample = (
        f"{'a random ' if limit else ''}{len(indices)} of "
        if len(indices) < len(datasets[0])
        else ""
    )
    summary = report_sections.summary(runs, sample + data_summary(datasets[0], whole_paths=False))
    with figure_style():
        sections = report_sections.sections(runs, models[0].classes, models[0].colours)
        page = write_report(folder, " against ".join(runs), summary, sections)
    scores = {name: run.outcomes.scores() for name, run in runs.items()}
    return ReportResult(page, scores)


def _test_data(checkpoint: Checkpoint, data_root: str | Path | None) -> tuple[Any, HeldOut | None]:
    """The images to score, with a fitted model's stored predictions if they are of those."""
    cfg = load_config(checkpoint.config(), data_root=data_root)
    follow_checkpoint(cfg, checkpoint, None)
    source = str(checkpoint.path)
    if held_out := checkpoint.held_out:
        if (dataset := _held_out_data(cfg, held_out)) is not None:
            return dataset, held_out
        if held_out.subset == "train" and data_root is None:
            raise UserError(
                f"The images or labels that {source} was fitted on have been changed or renamed, "
                "so its held-out predictions no longer apply. Fit it again, or give --data-root a "
                "folder of others."
            )
    dataset = build_dataset(cfg, "test")
    is_fitted_on_all = not cfg.test_dataloader.dataset.get("hold_out", True) and data_root is None
    if is_fitted_on_all and not dataset.has_own_test:
        raise UserError(
            f"{source} was trained on every image of its folder, with none held out, so there is "
            "nothing to report. Label more images and fit again, or give --data-root a folder of "
            "other labelled images."
        )
    require_same_classes(checkpoint.classes, class_names(dataset.metainfo), source, "the data")
    require_sound_data({"test": dataset}, cfg)
    require_unseen_data(dataset, checkpoint.provenance, source, cfg)
    return dataset, None


def _held_out_data(cfg: Config, held_out: HeldOut) -> Any:
    """None if the folder holds other images or labels now."""
    cfg = load_config(cfg)
    cfg.test_dataloader.dataset.subset = held_out.subset
    try:
        dataset = build_dataset(cfg, "test")
    except MissingSubset:
        return None
    contents = check_data_of({"test": dataset}, cfg).contents.get("test")
    return dataset if contents and contents.ordered_digest == held_out.digest else None


def _run_names(sources: list[Path]) -> list[str]:
    """Their last parts, or what first tells them apart."""
    paths = [source.resolve() for source in sources]
    for parts in zip(*(reversed(path.parts) for path in paths), strict=False):
        if len(set(parts)) == len(parts):
            return list(parts)
    raise UserError(f"{sources[0]} cannot be compared with itself.")
