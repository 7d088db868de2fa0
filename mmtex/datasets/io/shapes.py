"""Drawing the shapes of a labelling tool into a mask."""

import base64
import io
import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

LINE_WIDTH, POINT_RADIUS = 10, 5  # In pixels, as LabelMe draws them.

Kind = Literal["polygon", "rectangle", "ellipse", "line", "points", "bitmap", "runs", "coco"]
Point = tuple[float, float]


class Shape(NamedTuple):
    """
    Attributes:
        name: Its class.
        kind: How to read the other two.
        points: A polygon's or a line's own, or else two opposite corners of its box.
        content: For a ``bitmap``, a PNG in base 64. For ``runs``, the lengths of the runs in its
            box, row by row and starting outside. For ``coco``, COCO's ``segmentation``.
    """

    name: str
    kind: Kind
    points: Sequence[Point] = ()
    content: Any = None


class Drawing(NamedTuple):
    """The shapes of one image, the lowest first.

    Attributes:
        shapes: None of them means that all is background.
        size: The height and width that the tool saw. With None, points run from 0 to 1.
    """

    shapes: Sequence[Shape]
    size: tuple[int, int] | None


def rasterise(
    drawing: Drawing, size: Sequence[int], labels: Mapping[str, int], background: int
) -> np.ndarray:
    """uint8 [H, W]. ``size`` is the image's, for a drawing that has none."""
    height, width = drawing.size or size
    across, down = (1, 1) if drawing.size else (width, height)
    canvas = Image.new("L", (width, height), background)
    for shape in drawing.shapes:
        points = [(x * across, y * down) for x, y in shape.points]
        _draw(canvas, shape._replace(points=points), labels[shape.name])
    return np.array(canvas)


def turned_box(name: str, box: Sequence[float], degrees: float, is_ellipse: bool = False) -> Shape:
    """A rectangle or an ellipse in left, top, right and bottom, turned clockwise on its centre."""
    left, top, right, bottom = box
    if not degrees:
        return Shape(name, "ellipse" if is_ellipse else "rectangle", [(left, top), (right, bottom)])
    unit = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
    if is_ellipse:
        unit = np.exp(2j * np.pi * np.arange(180) / 180)
    outline = (unit.real * (right - left) + 1j * unit.imag * (bottom - top)) / 2
    outline = outline * np.exp(1j * math.radians(degrees)) + complex(left + right, top + bottom) / 2
    return Shape(name, "polygon", [(point.real, point.imag) for point in outline.tolist()])


def checked_points(numbers: Any, least: int) -> list[Point]:
    """Pairs of coordinates from any nesting of them. Raises ValueError if there are too few."""
    flat = np.asarray(numbers, float).ravel()
    if not (abs(flat) < 1e7).all():
        raise ValueError("a shape has a coordinate that is missing or far outside any image")
    if len(flat) % 2 or len(flat) < 2 * least:
        raise ValueError(
            f"a shape needs {least} or more points in x and y, but has {len(flat)} numbers"
        )
    return list(zip(flat[::2].tolist(), flat[1::2].tolist(), strict=True))


def _draw(canvas: Image.Image, shape: Shape, label: int) -> None:
    pen, points = ImageDraw.Draw(canvas), shape.points
    match shape.kind:
        case "polygon":
            pen.polygon(points, label, label)
        case "rectangle":
            pen.rectangle(_ordered(points), label, label)
        case "ellipse":
            pen.ellipse(_ordered(points), label, label)
        case "line":
            pen.line(points, label, LINE_WIDTH)
        case "points":
            for x, y in points:
                corners = x - POINT_RADIUS, y - POINT_RADIUS, x + POINT_RADIUS, y + POINT_RADIUS
                pen.ellipse(corners, label, label)
        case "bitmap":
            with Image.open(io.BytesIO(base64.b64decode(shape.content))) as bitmap:
                _paste(canvas, np.asarray(bitmap.convert("L")), _ordered(points), label)
        case "runs":
            left, _, right, _ = _ordered(points)
            inside = np.repeat(np.arange(len(shape.content)) % 2 == 1, shape.content)
            _paste(canvas, inside.reshape(-1, int(right - left)), _ordered(points), label)
        case "coco":
            _paste(canvas, _coco_pixels(shape.content, canvas.height, canvas.width), (0, 0), label)


def _ordered(corners: Sequence[Point]) -> tuple[float, float, float, float]:
    xs, ys = zip(*corners, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _paste(canvas: Image.Image, inside: np.ndarray, box: Sequence[float], label: int) -> None:
    canvas.paste(label, (int(box[0]), int(box[1])), Image.fromarray(inside > 0))


def _coco_pixels(segmentation: Any, height: int, width: int) -> np.ndarray:
    from pycocotools import mask as coco

    if isinstance(segmentation, list):
        segmentation = coco.merge(coco.frPyObjects(segmentation, height, width))
    elif isinstance(segmentation["counts"], list):
        segmentation = coco.frPyObjects(segmentation, height, width)
    return coco.decode(segmentation)
