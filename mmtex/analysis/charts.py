"""A report's charts. Each takes runs by name, and stays legible at 200 classes."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from mmtex.analysis.figures import WIDTH, label, new_figure
from mmtex.datasets.overlays import distinct_colours

Curve = Mapping[int, float]
ROWS_A_COLUMN = 70
MOST_NAMED = 40  # Classes on the axes of one matrix or scatter.
MOST_POINTS = 2000


def learning_curves(panels: Mapping[tuple[str, str], Mapping[str, Curve]]) -> Figure:
    """A panel for each pair of axis names, with a line for each run."""
    figure, (axes,) = new_figure(3.4, 1, len(panels))
    runs = list(dict.fromkeys(name for curves in panels.values() for name in curves))
    for ax, ((across, value), curves) in zip(axes, panels.items(), strict=True):
        for name, points in curves.items():
            style = {"marker": "o" if len(points) < 30 else "", "color": _colour(runs.index(name))}
            ax.plot(list(points), list(points.values()), label=label(name, 50), ms=4, **style)
        ax.set(xlabel=across, title=value)
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        ax.grid(alpha=0.3)
    if len(runs) > 1:
        axes[0].legend(axes[0].lines, [line.get_label() for line in axes[0].lines])
    return figure


def class_bars(classes: Sequence[str], scores: Mapping[str, np.ndarray], measure: str) -> Figure:
    """The classes that occur, from the first run's worst to its best."""
    first = next(iter(scores.values()))
    order = [x for x in np.argsort(first, kind="stable") if not np.isnan(first[x])]
    columns = np.array_split(order, -(-len(order) // ROWS_A_COLUMN))
    figure, (axes,) = new_figure(1.1 + 0.2 * len(columns[0]), 1, len(columns))
    thickness = 0.8 / len(scores)
    for ax, shown in zip(axes, columns, strict=True):
        rows = np.arange(len(shown))
        bars = [
            ax.barh(rows - 0.4 + (n + 0.5) * thickness, x[shown], thickness, color=_colour(n))
            for n, x in enumerate(scores.values())
        ]
        ax.set_yticks(rows, [label(classes[x]) for x in shown])
        ax.set(xlim=(0, 100), ylim=(len(columns[0]) - 0.4, -0.6), xlabel=f"{measure}, %")
        ax.grid(axis="x", alpha=0.3)
    if len(scores) > 1:
        figure.legend(bars, [label(x, 50) for x in scores], loc="outside upper center", ncols=2)
    return figure


def confusion_chart(confusion: np.ndarray, classes: Sequence[str]) -> Figure:
    """Shares of each true class. Of many classes: all by number, and the most confused by name."""
    shares = 100 * confusion / confusion.sum(1, keepdims=True).clip(min=1)
    named = np.flatnonzero(confusion.sum(0) + confusion.sum(1))
    if crowded := len(named) > MOST_NAMED:
        mistakes = shares - np.diag(shares.diagonal())
        worst = np.column_stack(np.divmod(np.argsort(-mistakes, None, "stable"), len(classes)))
        named = np.array(list(dict.fromkeys(worst.ravel().tolist()))[:25])
    side = min(3.5 + 0.3 * len(named), WIDTH)
    figure, axes = new_figure(side * (1 + crowded), 1 + crowded, 1, width=side + 0.5)
    if crowded:
        axes[0, 0].imshow(shares, cmap="Blues", vmin=0, vmax=100, interpolation="none")
        axes[0, 0].set(title="All classes, by number", xlabel="prediction", ylabel="truth")
        axes[1, 0].set_title("The most confused")
    ax, part = axes[-1, 0], shares[np.ix_(named, named)]
    ax.imshow(part, cmap="Blues", vmin=0, vmax=100, interpolation="none")
    names = [label(classes[x]) for x in named.tolist()]
    ax.set_xticks(range(len(names)), names, rotation=50, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel="prediction", ylabel="truth")
    for row, column in np.argwhere(part >= 0.5):
        colour = "white" if part[row, column] > 55 else "black"
        text = f"{part[row, column]:.0f}"
        ax.text(column, row, text, ha="center", va="center", color=colour, size=8)
    return figure


def tsne_chart(
    features: Mapping[str, np.ndarray], truths: np.ndarray, classes: Sequence[str]
) -> Figure:
    """Each image as a point. The largest classes are named, at the member nearest their middle."""
    chosen = np.random.default_rng(0).permutation(len(truths))[:MOST_POINTS]
    truths, colours = truths[chosen], np.array(distinct_colours(len(classes))) / 255
    present, counts = np.unique(truths, return_counts=True)
    figure, (axes,) = new_figure(7.5 if len(features) == 1 else 5.6, 1, len(features))
    for ax, (name, vectors) in zip(axes, features.items(), strict=True):
        reduced = PCA(min(50, len(chosen), vectors.shape[1]), random_state=0)
        tsne = TSNE(perplexity=min(30, (len(chosen) - 1) / 3), init="random", random_state=0)
        points = tsne.fit_transform(reduced.fit_transform(vectors[chosen]))
        ax.scatter(*points.T, s=400 / len(points) ** 0.5, c=colours[truths], linewidths=0)
        ax.set(xticks=[], yticks=[], title=label(name, 50) * (len(features) > 1))
        room, taken = np.ptp(points, axis=0) * (0.13 * len(features), 0.035), list[np.ndarray]()
        for truth in present[np.argsort(-counts, kind="stable")]:
            own = points[truths == truth]
            spot = own[np.abs(own - np.median(own, 0)).sum(1).argmin()]
            if len(taken) < MOST_NAMED and all((abs(spot - x) > room).any() for x in taken):
                taken.append(spot)
                box = {"fc": "white", "ec": colours[truth], "alpha": 0.85, "pad": 1.5}
                ax.text(*spot, label(classes[truth], 18), ha="center", va="bottom", bbox=box)
        if len(present) <= 12:  # Few enough to tell by colour, if a name found no room.
            dots = [ax.scatter([], [], color=colours[x]) for x in present]
    if len(present) <= 12:
        names = [label(classes[x], 18) for x in present]
        figure.legend(dots, names, loc="outside lower center", ncols=6, frameon=False)
    return figure


def _colour(run: int) -> str:
    return ("#0072b2", "#e69f00")[run]
