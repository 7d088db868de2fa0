"""What a report holds, in order."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mmtex.analysis import charts
from mmtex.analysis.classifier_sections import classifier_sections
from mmtex.analysis.module_maps import module_sections
from mmtex.analysis.report_page import Section
from mmtex.analysis.segmenter_sections import segmenter_sections
from mmtex.datasets.overlays import Colour
from mmtex.inference.outcomes import Outcomes, SegmenterOutcomes


class Run(NamedTuple):
    """
    Attributes:
        checkpoint: Its file's name.
        description: What the model is.
        outcomes: On the test images.
        curves: Each logged value by its step.
        score_unit: What the steps of validation scores count: ``epoch`` or ``step``.
    """

    checkpoint: str
    description: str
    outcomes: Outcomes
    curves: Mapping[str, charts.Curve]
    score_unit: str


def summary(runs: Mapping[str, Run], data: str) -> Section:
    scores = {name: run.outcomes.scores() for name, run in runs.items()}
    rows = [
        (name, *(f"{x:.2f}" for x in scores[name].values()), run.checkpoint)
        for name, run in runs.items()
    ]
    first = next(iter(runs))
    paragraphs = []
    for name, run in runs.items():
        own = [run.description, " ".join(run.outcomes.verdict())]
        if held_out := run.outcomes.held_out:
            own.append(f"The scores and pictures are of {held_out.method}.")
        paragraphs += [f"{name}: {' '.join(own)}"] if len(runs) > 1 else own
    paragraphs.append(f"Tested on {data}.")
    if len(runs) > 1:
        paragraphs.append(f"Mistakes are those of {first}, unless both runs are named.")
    text = "\n".join(paragraphs)
    header = "run", *(f"{measure}, %" for measure in scores[first]), "checkpoint"
    return Section("Summary", text, table=[header, *rows])


def sections(
    runs: Mapping[str, Run], classes: Sequence[str], palette: Sequence[Colour]
) -> Iterator[Section]:
    outcomes: dict[str, Any] = {name: run.outcomes for name, run in runs.items()}
    first = next(iter(outcomes.values()))
    if panels := _logged(runs):
        text = "As logged in training. The loss is a running average."
        yield Section("Learning curves", text, charts.learning_curves(panels))

    if isinstance(first, SegmenterOutcomes) and not first.mask_scores.is_scribbled:
        text = (
            "IoU is the overlap of a class's true and predicted pixels, as a share of the two "
            "together, and mIoU its mean over the classes. An area is a share of the labelled "
            "pixels, averaged over the images. The bias is how much the model overstates it, "
            "relative to the truth. The error in one image is its mean and its largest, in "
            "percentage points. The last column sets the number of regions found, as predict "
            "counts them, against that in the masks. Where they differ, so will the regions' mean "
            "size."
        )
        yield Section("Areas and regions", text, table=first.mask_scores.table())

    scores = {name: x.class_scores for name, x in outcomes.items()}
    unit = "pixels" if isinstance(first, SegmenterOutcomes) else "images"
    rows = [
        (
            label,
            name,
            count,
            *("" if np.isnan(x[label]) else f"{x[label]:.1f}" for x in scores.values()),
        )
        for label, (name, count) in enumerate(zip(classes, first.confusion.sum(1), strict=True))
    ]
    yield Section(
        "Scores by class",
        f"The {first.CLASS_SCORE} of each class that occurs, worst first.",
        charts.class_bars(classes, scores, first.CLASS_SCORE),
        [("number", "class", unit, *scores), *rows],
    )
    text = f"Each row shows where one class's {unit} went, in percent."
    yield Section("Confusion matrix", text, charts.confusion_chart(first.confusion, classes))

    if isinstance(first, SegmenterOutcomes):
        yield from segmenter_sections(outcomes, classes, palette)
    else:
        yield from classifier_sections(outcomes, classes)
    evenly = np.unique(np.linspace(0, len(first.paths) - 1, 5).astype(int)).tolist()
    for name, run in outcomes.items():
        yield from module_sections(run, evenly, name * (len(runs) > 1))


def _logged(runs: Mapping[str, Run]) -> dict[tuple[str, str], dict[str, charts.Curve]]:
    panels: dict[tuple[str, str], dict[str, charts.Curve]] = {}
    for name, run in runs.items():
        score = run.outcomes.SCORE
        for key, axes in {
            "loss": ("step", "training loss"),
            score: (run.score_unit, f"validation {score.partition('/')[0]}, %"),
            "lr": ("step", "learning rate"),
        }.items():
            if key in run.curves:
                panels.setdefault(axes, {})[name] = run.curves[key]
    return panels
