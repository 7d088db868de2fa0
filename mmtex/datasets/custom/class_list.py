"""``classes.txt``: a class on each line, with its value or colour in the masks if need be::

    matrix = rest
    secondary = #0000ff
    pore = 85
    ignore = 255

A line with a name alone has its place in the list as its value, counting from 0.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from PIL import ImageColor

from mmtex.datasets.io.masks import Shade, colour_code
from mmtex.datasets.io.text_files import read_lines
from mmtex.errors import UserError

Meaning = Shade | Literal["rest"]
IGNORED = ("ignore", "ignored", "__ignore__")
_HEADER = re.compile(
    r"((class|label)(es|s)?|names?|id|index|values?|colou?rs?|hex|rgb|r|g|b|[\W_])+"
)
_TRIPLE = r"(?:rgb)?\(?(\d+)[\s,;]+(\d+)[\s,;]+(\d+)\)?"
_MEANING = rf"#[0-9a-f]{{6}}|{_TRIPLE}|\d+|(?:all )?(?:the )?rest|\*"
_SEPARATOR = r"\s*[=:,;\t]\s*"
_LINES = [
    re.compile(rf"(?P<name>.+?)(?:{_SEPARATOR}|\s+(?=#))\"?(?P<meaning>{_MEANING})\"?", re.I),
    re.compile(rf"\"?(?P<meaning>#[0-9a-f]{{6}}|\d+)\"?{_SEPARATOR}(?P<name>.+)", re.I),
]


class Line(NamedTuple):
    name: str
    meaning: Meaning | None

    @property
    def is_ignored(self) -> bool:
        """A class that is only called "ignore", with no value, is a class like any other."""
        return self.name.lower() in IGNORED and self.meaning is not None


def read_class_list(path: Path) -> list[Line]:
    texts = [text for line in read_lines(path) if (text := line.strip(",;\t "))]
    if (
        texts
        and _HEADER.fullmatch(texts[0].lower())
        and re.search("class|name|label.*[,;\t]", texts[0], re.I)
    ):
        raise UserError(
            f"{path} starts with {texts[0]!r}, which looks like a header. Delete that line."
        )
    lines = [_parse(text, path) for text in texts]
    numbered = [re.match(r"(\d+) +(\S.*)", line.name) for line in lines if line.meaning is None]
    numbers = [int(found[1]) for found in numbered if found]
    if len(numbers) == len(lines) and 0 in numbers and numbers != list(range(len(lines))):
        raise UserError(
            f"{path} has numbers before its names that are not their places in the list. If they "
            "are the masks' values, write each line like 'background = 0'."
        )
    unvalued = [line.name for line in lines if line.meaning is None]
    if repeated := [name for name in unvalued if Counter(x.name for x in lines)[name] > 1]:
        raise UserError(f"{path} names {repeated[0]!r} twice. Give each class its own name.")
    given = Counter(line.meaning for line in lines if line.meaning is not None)
    if twice := [meaning for meaning, count in given.items() if count > 1]:
        raise UserError(f"{path} gives {twice[0]} two meanings. Keep one of those lines.")
    return lines


def class_names(lines: Sequence[Line]) -> list[str]:
    """In order. Several lines may give their values to one class."""
    return list(dict.fromkeys(line.name for line in lines if not line.is_ignored))


def read_palette(path: Path, classes: int) -> list[list[int]]:
    """``palette.txt``: each class's colour on a line. Further colours are ignored."""
    colours = []
    for line in read_lines(path):
        try:
            numbers = ",".join(re.split(r"[\s,;]+", line.strip(",;")))
            text = line.strip(",;") if line.startswith("#") else f"rgb({numbers})"
            colours.append(list(bytes(ImageColor.getrgb(text)[:3])))
        except ValueError:
            raise UserError(
                f"{path} has the line {line!r}, not a colour like 128 0 0 or #800000."
            ) from None
    if len(set(map(tuple, colours))) < max(len(colours), classes):
        raise UserError(f"{path} must give a different colour to each of the {classes} classes.")
    return colours


def parse_meaning(text: str) -> Meaning:
    if text.startswith("#"):
        return Shade(None, int(text[1:], 16))
    if triple := re.fullmatch(_TRIPLE, text, re.I):
        return Shade(None, colour_code([int(level) for level in triple.groups()]))
    return Shade(int(text), None) if text.isdecimal() else "rest"


def _parse(text: str, path: Path) -> Line:
    found = next(filter(None, (pattern.fullmatch(text) for pattern in _LINES)), None)
    try:
        if found:
            return Line(_unquoted(found["name"]), parse_meaning(found["meaning"]))
        if "=" not in text or not re.search(r"=\s*[#\d(]|=$", text):
            return Line(_unquoted(text), None)
    except ValueError:  # A level above 255.
        pass
    raise UserError(
        f"{path} has the line {text!r}. After = comes one value, a colour such as #0000ff or "
        "0 0 255, or the word rest."
    )


def _unquoted(name: str) -> str:
    name = unicodedata.normalize("NFC", name.strip())
    return name[1:-1].replace('""', '"') if name.startswith('"') and name.endswith('"') else name
