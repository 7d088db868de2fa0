"""What a report shows of classifiers alone."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy.stats import binomtest

from mmtex.analysis.charts import tsne_chart
from mmtex.analysis.figures import Tile, label, picture_grid
from mmtex.analysis.report_page import Section
from mmtex.datasets.overlays import shrunk
from mmtex.evaluation.confusion import most_confused
from mmtex.inference.outcomes import ClassifierOutcomes

COLUMNS = 6


def classifier_sections(
    runs: Mapping[str, ClassifierOutcomes], classes: Sequence[str]
) -> Iterator[Section]:
    run, *others = runs.values()
    if others:
        yield _comparison(runs, classes)
    if pairs := most_confused(run.confusion, 5):
        yield Section(
            "Most confused pairs",
            "On the left, images of one class that were taken for another. On the right, images "
            "of that other class. A caption gives the truth above the prediction.",
            picture_grid([_pair(run, truth, guess, classes) for truth, guess, _ in pairs]),
            [
                ("truth", "prediction", "images"),
                *((classes[a], classes[b], n) for a, b, n in pairs),
            ],
        )
        wrong = np.flatnonzero(run.guesses != run.truths)
        worst = wrong[np.argsort(run.probabilities[wrong, run.truths[wrong]])][: 2 * COLUMNS]
        tiles = [_verdict(run, image, classes) for image in worst]
        yield Section(
            "Worst failures",
            "The images whose true class got the least probability. Wrong labels show up here.",
            picture_grid([tiles[at : at + COLUMNS] for at in range(0, len(tiles), COLUMNS)]),
            [("file", "truth", "prediction")]
            + [(run.names[n], classes[run.truths[n]], classes[run.guesses[n]]) for n in worst],
        )
    features = {name: x.features for name, x in runs.items() if x.features is not None}
    if features and len(run.truths) > 3:
        yield Section(
            "Features",
            "t-SNE of what the last layer is given, coloured by the true class. Neighbours are "
            "alike; distances between clusters mean little.",
            tsne_chart(features, run.truths, classes),
        )


def _comparison(runs: Mapping[str, ClassifierOutcomes], classes: Sequence[str]) -> Section:
    (first, a), (second, b) = runs.items()
    only_a, only_b = (
        np.flatnonzero((x.guesses == x.truths) & (y.guesses != y.truths))
        for x, y in ((a, b), (b, a))
    )
    differing = len(only_a) + len(only_b)
    chance = binomtest(len(only_a), differing).pvalue if differing else 1
    rows = [
        [_verdict(loser, image, classes) for image in images[:COLUMNS]]
        for loser, images in ((b, only_a), (a, only_b))
        if len(images)
    ]
    return Section(
        "Where the runs differ",
        f"{first} alone is right on {len(only_a)} images, and {second} alone on {len(only_b)}, "
        "shown in that order with the other's mistake. McNemar's exact test gives p = "
        f"{chance:.2g}, so the gap is {'beyond' if chance < 0.05 else 'within'} the noise of these "
        "test images. Another seed would add its own noise.",
        picture_grid(rows) if rows else None,
    )


def _pair(
    run: ClassifierOutcomes, truth: int, guess: int, classes: Sequence[str]
) -> list[Tile | None]:
    mistaken = np.flatnonzero((run.truths == truth) & (run.guesses == guess))[:3]
    others = np.flatnonzero(run.truths == guess)
    typical = others[np.argsort(-run.probabilities[others, guess])][:3]
    return [
        *(_verdict(run, image, classes) for image in mistaken),
        *[None] * (3 - len(mistaken)),
        *(_tile(run, image, f"a true\n{label(classes[guess], 20)}") for image in typical),
    ]


def _verdict(run: ClassifierOutcomes, image: int, classes: Sequence[str]) -> Tile:
    truth, guess = (label(classes[x[image]], 20) for x in (run.truths, run.guesses))
    return _tile(run, image, f"{truth}\n{run.probabilities[image].max():.0%} {guess}")


def _tile(run: ClassifierOutcomes, image: int, caption: str) -> Tile:
    return Tile(caption, *shrunk(run.picture(image), side=256))
