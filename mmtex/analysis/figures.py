"""Making and saving figures, with no global state of matplotlib's."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.patches import Patch

WIDTH = 11  # Inches.
# Text stays text, so that a browser draws any script, and a $ in a name is not mathematics.
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "mmtex",
    "text.parse_math": False,
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


class Tile(NamedTuple):
    """A picture under its caption. Values of [H, W] are drawn in the grid's colour scale."""

    caption: str
    picture: np.ndarray


class Scale(NamedTuple):
    name: str
    colours: str
    low: float
    high: float


@contextmanager
def figure_style() -> Iterator[None]:
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


def new_figure(height: float, rows: int, columns: int, width: float = WIDTH) -> tuple[Figure, Any]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def label(name: str, length: int = 26) -> str:
    """A user's name, short enough for an axis, without what XML cannot hold."""
    text = "".join(x if x.isprintable() else "?" for x in name)
    half = length // 2  # Names often differ at either end only.
    return text if len(text) <= length else f"{text[: half - 1]}…{text[-half:]}"


def picture_grid(
    rows: Sequence[Sequence[Tile | None]],
    scale: Scale | None = None,
    legend: Sequence[tuple[str, Sequence[int]]] = (),
) -> Figure:
    columns = max(map(len, rows))
    side = min(WIDTH / columns, 3.2)
    heights = [
        side * min(max(x.picture.shape[0] / x.picture.shape[1] for x in row if x), 1.1)
        + 0.2 * max(len(x.caption.splitlines()) for x in row if x)
        for row in rows
    ]
    below = 0.25 * -(-len(legend) // 5) + 0.6 * bool(scale) + 0.1
    figure = Figure((max(side * columns, 8), sum(heights) + below), layout="constrained")
    axes = figure.subplots(len(rows), columns, squeeze=False, height_ratios=heights)
    colouring = {"cmap": scale.colours, "vmin": scale.low, "vmax": scale.high} if scale else {}
    for ax in axes.flat:
        ax.axis("off")
    for row, tiles in zip(axes, rows, strict=True):
        for ax, tile in zip(row, tiles, strict=False):
            if tile:
                drawn = ax.imshow(tile.picture, **(colouring if tile.picture.ndim == 2 else {}))
                ax.set_title(tile.caption, size=9 if len(tile.caption) > 1 else 14, pad=3)
    if scale:
        figure.colorbar(drawn, ax=axes, location="bottom", label=scale.name, shrink=0.4, aspect=30)
    if legend:
        patches = [Patch(color=tuple(np.divide(colour, 255))) for _, colour in legend]
        names = [label(name, 18) for name, _ in legend]
        figure.legend(patches, names, loc="outside lower center", ncols=5, frameon=False)
    return figure


def as_svg(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="svg", dpi=110, metadata={"Date": None})
    return file.getvalue()
