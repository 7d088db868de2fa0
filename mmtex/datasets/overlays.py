"""Drawing predictions over their images."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from matplotlib.font_manager import findfont
from PIL import Image, ImageColor, ImageDraw, ImageFont

Colour = Sequence[int]
GAP, LINE = 6, 22
OPACITY = 0.25
OVERLAY_SIDE = 2048


@cache
def _font() -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(findfont("DejaVu Sans"), 14)  # matplotlib ships it.


def distinct_colours(count: int) -> list[list[int]]:
    """Okabe and Ito's colour-blind palette, then hues a golden angle apart."""
    first = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#f0e442"]
    rest = [
        f"hsv({n * 137.5 % 360:.0f},{55 + n % 2 * 40}%,{60 + n % 3 * 20}%)" for n in range(count)
    ]
    return [list(ImageColor.getrgb(name)) for name in (first + rest)[:count]]


def tint(image: np.ndarray, mask: np.ndarray, palette: Sequence[Colour]) -> Image.Image:
    """Wash each region lightly in its class's colour, and outline it, so that its texture shows.

    Only the rarer of two neighbours is outlined. Labels past the palette, such as "ignore", stay
    clear.
    """
    known = mask < len(palette)
    colours = np.asarray(palette, np.uint8)[np.where(known, mask, 0)]
    colours = np.where(known[..., None], colours, image)
    washed = cv2.addWeighted(np.ascontiguousarray(image), 1 - OPACITY, colours, OPACITY, 0)
    rarity = np.zeros(max(len(palette), int(mask.max()) + 1), np.uint16)
    for rank, label in enumerate(classes_by_area([mask], len(palette))):
        rarity[label] = rank
    ranks = rarity[mask]
    outline = cv2.erode(ranks, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) < ranks
    return Image.fromarray(np.where(outline[..., None], colours, washed))


def marked(image: np.ndarray, wrong: np.ndarray) -> np.ndarray:
    """The image in grey, with the wrong pixels in magenta."""
    grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return np.where(wrong[..., None], np.array([255, 0, 200], np.uint8), grey)


def segmentation_sheet(
    examples: Sequence[tuple[np.ndarray, dict[str, np.ndarray]]],
    classes: Sequence[str],
    palette: Sequence[Colour],
) -> Image.Image:
    """Images beside their named masks, over a legend of the classes that occur, largest first."""
    panels = [
        captioned({"image": Image.fromarray(image)} | {
            name: tint(image, mask, palette) for name, mask in masks.items()
        })
        for image, masks in examples
    ]  # fmt: skip
    sheet = grid(panels, columns=2 if len(panels) > 3 else 1)
    return _over_legend(
        sheet, [x for _, masks in examples for x in masks.values()], classes, palette
    )


def overlay_with_legend(
    image: np.ndarray, mask: np.ndarray, classes: Sequence[str], palette: Sequence[Colour]
) -> Image.Image:
    """An image under its mask, no larger than a screen, over the classes that occur in it."""
    image, mask = shrunk(image, mask, side=OVERLAY_SIDE)
    picture = tint(image, mask, palette)
    return _over_legend(picture, [mask], classes, palette)


def shrunk(image: np.ndarray, *masks: np.ndarray, side: int) -> list[np.ndarray]:
    """An image, scaled down if need be to this longer side, and masks at its size."""
    ratio = min(side / max(image.shape[:2]), 1)
    size = [max(round(length * ratio), 1) for length in image.shape[1::-1]]
    small = [cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST_EXACT) for mask in masks]
    return [cv2.resize(image, size, interpolation=cv2.INTER_AREA), *small]


def classes_by_area(masks: Sequence[np.ndarray], count: int) -> list[int]:
    """The labels below ``count`` that occur, largest first."""
    areas = np.sum([np.bincount(x.ravel(), minlength=count)[:count] for x in masks], 0)
    return [label for label in np.argsort(-areas, kind="stable").tolist() if areas[label]]


def _over_legend(
    picture: Image.Image,
    masks: Sequence[np.ndarray],
    classes: Sequence[str],
    palette: Sequence[Colour],
) -> Image.Image:
    shown = classes_by_area(masks, len(classes))
    key = legend([(classes[label], palette[label]) for label in shown], picture.width)
    sheet = Image.new("RGB", (max(picture.width, key.width), picture.height + key.height), "white")
    sheet.paste(picture)
    sheet.paste(key, (0, picture.height))
    return sheet


def captioned(pictures: dict[str, Image.Image]) -> Image.Image:
    """Pictures in a row, each under its caption."""
    widths = [max(p.width, int(_font().getlength(text))) + GAP for text, p in pictures.items()]
    height = max(picture.height for picture in pictures.values())
    row = Image.new("RGB", (sum(widths) + GAP, height + LINE + GAP), "white")
    left = GAP
    for (text, picture), width in zip(pictures.items(), widths, strict=True):
        ImageDraw.Draw(row).text((left, 3), text, "black", _font())
        row.paste(picture, (left, LINE))
        left += width
    return row


def legend(items: Sequence[tuple[str, Colour]], width: int) -> Image.Image:
    """Colour swatches with their names, wrapped to ``width``."""
    places, left, top = [], GAP, 0
    for name, _ in items:
        length = LINE + int(_font().getlength(name)) + 2 * GAP
        if left > GAP and left + length > width:
            left, top = GAP, top + LINE
        places.append((left, top))
        left += length
        width = max(width, GAP + length)
    picture = Image.new("RGB", (width, top + LINE + GAP), "white")
    draw = ImageDraw.Draw(picture)
    for (name, colour), (left, top) in zip(items, places, strict=True):
        draw.rectangle((left, top + 3, left + 15, top + 18), tuple(colour), "grey")
        draw.text((left + LINE, top + 3), name, "black", _font())
    return picture


def grid(panels: Sequence[Image.Image], columns: int) -> Image.Image:
    width, height = np.max([panel.size for panel in panels], axis=0).tolist()
    sheet = Image.new("RGB", (width * columns, height * -(-len(panels) // columns)), "white")
    for index, panel in enumerate(panels):
        sheet.paste(panel, (index % columns * width, index // columns * height))
    return sheet
