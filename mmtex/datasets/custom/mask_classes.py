"""Deciding what the values and colours in a folder's masks mean."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from mmtex.datasets.audit.survey import MaskFacts, survey_masks
from mmtex.datasets.custom.class_list import (
    Line,
    class_names,
    read_class_list,
    read_palette,
)
from mmtex.datasets.custom.layout import Layout
from mmtex.datasets.io.legend import Legend, palette_legend
from mmtex.datasets.io.masks import DEEP_WHITE, GREY, IGNORE, Palette, Shade, colour_code
from mmtex.datasets.io.text_files import read_lines
from mmtex.errors import UserError
from mmtex.wording import some_of

MANY = 16  # More grey levels than this, spread over the range, are not each a class.
MOST_COLOURS = 64
BLACK, WHITE = 0x000000, 0xFFFFFF
BINARY = ["background", "foreground"]
White = Literal["foreground", "ignore"] | None


class MaskClasses(NamedTuple):
    """
    Attributes:
        names: By label.
        legend: From the masks' shades to those labels.
        remark: What was decided that the user did not write down.
    """

    names: list[str]
    legend: Legend
    remark: str = ""


class _Shades:
    """What a folder's masks hold, taken together."""

    def __init__(self, paths: Sequence[str], classes: int | None) -> None:
        found = zip(paths, survey_masks(paths), strict=True)
        self.masks = {path: facts for path, facts in found if isinstance(facts, MaskFacts)}
        self.areas = {path: facts.areas(classes) for path, facts in self.masks.items()}
        if not any(map(_uses_16_bits, self.areas.values())):
            for areas in self.areas.values():
                if area := areas.pop(Shade(DEEP_WHITE, None), 0):
                    areas[Shade(IGNORE, WHITE)] = area
        self.colours, shown = Counter[int](), defaultdict[int | None, set[int | None]](set)
        self.indexed_colours: set[int | None] = set()
        for path, areas in self.areas.items():
            for shade, area in areas.items():
                if shade.colour is not None:
                    self.colours[shade.colour] += area
                if self.masks[path].mode == "P":
                    shown[shade.value].add(shade.colour)
                    self.indexed_colours.add(shade.colour)
        self.has_colour_masks = any(x.value is None for areas in self.areas.values() for x in areas)
        # Editors number the colours of each file afresh. A data set's own palette never changes.
        self.has_one_palette = all(len(colours) == 1 for colours in shown.values())
        self.is_grey = not any(colour % GREY for colour in self.colours)

    def values(self, by_index: bool) -> Counter[int]:
        """Each value's area."""
        areas, reading = Counter[int](), Legend(by_index=by_index)
        for path, own in self.areas.items():
            for shade, area in own.items():
                value = reading.label(shade, self.masks[path].mode)
                if shade.value == DEEP_WHITE:
                    areas[DEEP_WHITE] += area
                elif value is not None:
                    areas[value] += area
        return areas

    def file_with(self, value: int) -> str:
        return next(path for path, own in self.areas.items() if any(x.value == value for x in own))


def _uses_16_bits(shades: Iterable[Shade]) -> bool:
    """Whether a mask's 65535 would be one value among others, and not just white."""
    high = {shade.value for shade in shades if (shade.value or 0) >= IGNORE}
    return len(high) > 1 or not high <= {IGNORE, DEEP_WHITE}


def find_mask_classes(
    root: Path, layout: Layout, white: White, palette: Palette | None, known: Sequence[str] | None
) -> MaskClasses:
    """By the folder's ``classes.txt``, or else by what its masks hold.

    Args:
        root: The data set's folder.
        layout: Its images and masks.
        white: What 255 means in a set of two classes, if the config says.
        palette: Each class's colour, if the config or ``palette.txt`` says.
        known: The classes of a trained model, of which this folder may show only some.
    """
    paths = [str(pair.labels) for pair in layout.images]
    if not (file := root / "classes.txt").exists():
        return _without_a_list(root, layout, _Shades(paths, None), known)
    lines = read_class_list(file)
    names = class_names(lines)
    if not 2 <= len(names) <= 255:
        raise UserError(
            f"{file} must name 2 to 255 classes, the background included, but has {len(names)}."
        )
    shades = _Shades(paths, len(names))
    if any(line.meaning is not None for line in lines):
        return MaskClasses(names, _as_written(lines, shades, file))
    if palette is None and (root / "palette.txt").exists():
        palette = read_palette(root / "palette.txt", len(names))
    if palette is not None:
        return MaskClasses(names, _by_palette(palette, len(names), shades))
    return _by_position(names, shades, white, file, _are_scribbles(root, layout))


def _are_scribbles(root: Path, layout: Layout) -> bool:
    """Whether their names say so. Held-out images may have whole masks all the same."""
    training = [pair for pair in layout.images if pair.subset in ("train", None)]
    names = (str(pair.labels.relative_to(root)).lower() for pair in training or layout.images)
    return all("scribble" in name for name in names)


def _canvas(areas: Counter[int]) -> int:
    """The value that scribbles were drawn on: black in most tools, and white in some."""
    return IGNORE if areas[IGNORE] > areas[0] else 0


def _as_written(lines: Sequence[Line], shades: _Shades, file: Path) -> Legend:
    names, values, colours, rest = class_names(lines), dict[int, int](), dict[int, int](), None
    for line in lines:
        label = IGNORE if line.is_ignored else names.index(line.name)
        meaning = Shade(label, None) if line.meaning is None else line.meaning
        if meaning == "rest":
            rest = label
        elif meaning.colour is not None:
            colours[meaning.colour] = label
        elif values.setdefault(value := meaning.value or 0, label) != label:
            raise UserError(
                f"{file} gives the value {value} two meanings: a line with no value has its place "
                "in the list, from 0. Give every line its value."
            )
    if rest is None:
        values.setdefault(IGNORE, IGNORE)
    # Indices are the values only if colours, or grey levels, cannot be what the lines mean.
    by_level = shades.is_grey and set(shades.values(by_index=False)) <= values.keys()
    return Legend(values, colours, rest, by_index=not colours and not by_level)


def _by_palette(palette: Palette, classes: int, shades: _Shades) -> Legend:
    """A colour means the same however it is stored, unless such masks plainly hold labels."""
    colours = set(map(colour_code, palette))
    levels = {
        x.colour
        for path, own in shades.areas.items()
        for x in own
        if shades.masks[path].mode == "L"
    }
    by_level = bool(levels - colours - {WHITE})
    shared = (shades.indexed_colours & colours) - {BLACK, WHITE}  # Any palette may have these.
    shows_palette = shades.indexed_colours <= colours or bool(shared)
    return palette_legend(palette, classes, by_index=not shows_palette, by_level=by_level)


def _by_position(
    names: list[str], shades: _Shades, white: White, file: Path, are_scribbles: bool
) -> MaskClasses:
    """Line K names the value K. Masks that cannot mean that get their one other reading."""
    if shades.has_colour_masks or (not shades.is_grey and _colours_move(shades, len(names))):
        found = [f"#{colour:06x}" for colour, _ in shades.colours.most_common(MOST_COLOURS)]
        raise UserError(
            f"The masks tell classes by colour: {some_of(found, 8)}. Give each line of {file} "
            f"its own, as in '{names[0]} = {found[0]}'. 'ignore = rest' covers the others."
        )
    areas = shades.values(by_index=True)
    if are_scribbles and len(areas) == len(names) + 1 and _canvas(areas) in areas:
        return _in_ascending_order(names, areas, {_canvas(areas): IGNORE})
    if len(names) == 2 and (binary := _two_classes(names, shades, white, file)):
        return binary
    others = areas.keys() - {IGNORE}
    if len(areas) == len(names) and max(others, default=0) >= len(names):
        return _in_ascending_order(names, areas, {})
    return MaskClasses(names, Legend())


def _in_ascending_order(
    names: list[str], found: Iterable[int], ignored: dict[int, int]
) -> MaskClasses:
    values = {value: label for label, value in enumerate(sorted(set(found) - set(ignored)))}
    pairs = [f"{value} is {names[label]}" for value, label in values.items()]
    pairs += [f"{value} is ignored" for value in ignored]
    remark = f"values are named in ascending order: {', '.join(pairs)}"
    return MaskClasses(names, Legend(values | ignored), remark)


def _colours_move(shades: _Shades, classes: int) -> bool:
    """Whether one colour has several indices, which a mere choice of display colours never does."""
    if shades.has_one_palette or len(shades.colours) > classes + 2:
        return False
    indices = defaultdict(set)
    for path, own in shades.areas.items():
        for shade in own if shades.masks[path].mode == "P" else ():
            indices[shade.colour].add(shade.value)
    return any(len(found) > 1 for found in indices.values())


def _two_classes(names: list[str], shades: _Shades, white: White, file: Path) -> MaskClasses | None:
    white_is_foreground = MaskClasses(
        names, Legend({0: 0, 1: 1, IGNORE: 1}), "255 is read as the foreground"
    )
    if white is not None:
        return white_is_foreground if white == "foreground" else None
    if _is_soft(shades.values(by_index=False), least_levels=3):
        return _thresholded(names)
    # In the other modes a 1 is the foreground, whatever the 8-bit masks hold.
    kinds = {
        path: Counter({shade.value: area for shade, area in own.items()})
        for path, own in shades.areas.items()
        if shades.masks[path].mode not in ("1", "P") or any(x.value == IGNORE for x in own)
    }
    ones, whites = (sum(own[value] for own in kinds.values()) for value in (1, IGNORE))
    if not whites or all(own.keys() == {IGNORE} for own in kinds.values()):
        return None
    if not ones:
        return white_is_foreground
    only_white = [path for path, own in kinds.items() if own.keys() == {0, IGNORE}]
    never_together = not any(own[1] and own[IGNORE] for own in kinds.values())
    if ones < whites / 100 or (only_white and never_together):
        raise UserError(
            f"The masks hold {ones:,} pixels of 1, as in {shades.file_with(1)}, and {whites:,} of "
            f"255, as in {(only_white or [shades.file_with(IGNORE)])[0]}, so either may be the "
            f"foreground. In {file}, write '{names[1]} = 255' and '{names[1]} = 1' on two lines if "
            "both are, or add 'ignore = 255' if 255 is not to be scored."
        )
    return None


def _is_soft(areas: Counter[int], least_levels: int = MANY) -> bool:
    """Whether all but black and white are the thin edges between them."""
    between = {value: area for value, area in areas.items() if 0 < value < 255}
    if len(between) < least_levels or not min(between) < 128 <= max(between):
        return False
    smaller_side = min(areas[0], areas[255])
    return max(between.values()) < smaller_side / 2 and sum(between.values()) < 4 * smaller_side


def _thresholded(names: list[str]) -> MaskClasses:
    legend = Legend({level: int(level > 127) for level in range(256)}, by_index=False)
    return MaskClasses(names, legend, f"the masks have soft edges, and above 127 is {names[1]}")


def _without_a_list(
    root: Path, layout: Layout, shades: _Shades, known: Sequence[str] | None
) -> MaskClasses:
    file = root / "classes.txt"
    if not shades.masks:
        raise UserError(str(survey_masks([str(layout.images[0].labels)])[0]))
    by_index = shades.has_one_palette and not shades.is_grey
    if shades.has_colour_masks or not (by_index or shades.is_grey):
        return _colours_found(shades, file, known, _are_scribbles(root, layout))
    areas = shades.values(by_index)
    if _is_soft(areas):
        return _thresholded(BINARY)
    found, ignored = sorted(areas), dict[int, int]()
    listing = "\n".join(f"  class_{value} = {value}" for value in found[1:6])
    if _are_scribbles(root, layout):
        ignored = {_canvas(areas): IGNORE}
    elif layout.may_be_scribbles:
        raise UserError(
            f"{layout.images[0].labels} holds the values {some_of(found, 6)}. Write {file} to say "
            f"whether 0 is a class, or the unlabelled pixels around scribbles:\n"
            f"  ignore = 0\n{listing}"
        )
    elif IGNORE in found and (layout.is_voc or by_index):
        ignored = {IGNORE: IGNORE}
    elif set(found) <= {0, IGNORE} and (known is None or list(known) == BINARY):
        return MaskClasses(
            BINARY,
            Legend({0: 0, IGNORE: 1}, by_index=False),
            "0 is the background and 255 the foreground",
        )
    elif (
        IGNORE in found
        and len(found) > 1
        and found[-2] < MANY + len(found)
        and str(IGNORE) not in (known or ())
    ):
        raise UserError(
            f"The masks hold the values {some_of(found[:-1], 6)} and 255, which may be a class or "
            f"pixels to ignore. Write {file}, with a line such as 'crack = {found[-2]}' for each "
            "class, and either such a line for 255 or 'ignore = 255'."
        )
    names = {
        value: _tool_names(root).get(value, str(value)) for value in found if value not in ignored
    }
    classes = _in_known_order(list(names.values()), known, file)
    values = {value: classes.index(name) for value, name in names.items()} | ignored
    remark = f"with no classes.txt, the values found are the classes: {some_of(list(names), 12)}"
    remark += "".join(f"; {value} is ignored" for value in ignored)
    if not ignored and areas[0] > 0.8 * areas.total():
        remark += "; if 0 means unlabelled, write 'ignore = 0' in classes.txt"
    return MaskClasses(classes, Legend(values, by_index=by_index), remark)


def _colours_found(
    shades: _Shades, file: Path, known: Sequence[str] | None, are_scribbles: bool
) -> MaskClasses:
    greys = [colour for colour in shades.colours if colour % GREY == 0]
    is_painted = len(greys) > MANY  # On the image itself, which shows through everywhere else.
    unpainted = [level * GREY for level in range(256)] if is_painted else []
    if are_scribbles and not is_painted:
        unpainted = [colour for colour, _ in shades.colours.most_common(1)]
    names = [f"#{colour:06x}" for colour in sorted(set(shades.colours) - set(unpainted))]
    if len(names) > MOST_COLOURS:
        commonest = [f"#{colour:06x}" for colour, _ in shades.colours.most_common(5)]
        raise UserError(
            f"The masks hold {len(names)} colours or more, most of all {', '.join(commonest)}. "
            f"Write {file}, with a line such as 'crack = {commonest[0]}' for each class, and "
            "'ignore = rest'."
        )
    has_background = is_painted and not are_scribbles
    classes = _in_known_order(BINARY[:has_background] + names, known, file)
    colours = {int(name[1:], 16): classes.index(name) for name in names}
    remark = f"with no classes.txt, the colours found are the classes: {some_of(names, 12)}"
    if has_background:
        colours |= dict.fromkeys(unpainted, classes.index(BINARY[0]))
        remark += "; every grey is the background, unless classes.txt says 'ignore = rest'"
    elif are_scribbles:
        colours |= dict.fromkeys(unpainted, IGNORE)
        remark += f"; {'every grey' if is_painted else f'#{unpainted[0]:06x}'} is ignored"
    return MaskClasses(classes, Legend({}, colours, by_index=False), remark)


def _tool_names(root: Path) -> dict[int, str]:
    """The list that LabelMe writes beside the masks that it renders."""
    path = root / "class_names.txt"
    return dict(enumerate(read_lines(path))) if path.is_file() else {}


def _in_known_order(found: list[str], known: Sequence[str] | None, file: Path) -> list[str]:
    if known is None and not 2 <= len(found) <= 255:
        raise UserError(
            f"The masks hold {len(found)} different values ({some_of(found)}), and a segmenter "
            f"needs 2 to 255 classes. Check that they are masks, or write {file}."
        )
    if strangers := [name for name in found if known is not None and name not in known]:
        raise UserError(
            f"The masks hold {some_of(strangers)}, but the model's classes are "
            f"{some_of(known or (), 8)}. Write {file} to say what each value or colour means."
        )
    return found if known is None else list(known)
