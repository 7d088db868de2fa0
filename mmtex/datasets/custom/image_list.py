"""Splits given as list files."""

import csv
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

from mmtex.datasets.io.text_files import portable_path, read_lines
from mmtex.datasets.labelled_images import LabelledImages, Listing
from mmtex.errors import UserError


class ImageList(LabelledImages):
    """Lines of ``path,label`` or ``path label``, with paths under the data root.

    Labels are names, or numbers from any start. Numbers take their names from the folder that
    they correspond to, if there is one.

    Args:
        lists: The files, as in ``splits/{subset}_{split}.txt``. A relative path is looked for under
            the data root, then in the current folder.
        **options: Those of `LabelledImages`.
    """

    def __init__(self, lists: str, **options: Any) -> None:
        if "{subset}" not in lists:
            raise UserError(
                f"lists={lists!r} must hold {{subset}}, which stands for train or test."
            )
        self.lists = lists
        super().__init__(**options)

    @property
    def split_count(self) -> int:  # type: ignore[override]
        if "{split}" not in self.lists:
            return 1
        return next(n for n in count(1) if not self._file("train", n + 1).is_file())

    def list_images(self) -> Listing:
        train, test = (_read_list(self._file(side, self.split)) for side in ("train", "test"))
        if shared := {path for path, _ in train} & {path for path, _ in test}:
            raise UserError(
                f"{self._file('test', self.split)} shares {len(shared)} images with the training "
                f"list, such as {min(shared)}. Keep each on one side."
            )
        given = {label for _, label in train + test}
        words = {label for label in given if isinstance(label, str)}
        if words and words != given:
            raise UserError(
                f"{self._file('train', self.split)} and its test list mix numbers and names "
                f"as labels, such as {min(words)!r}. Is that a header?"
            )
        labels = {label: index for index, label in enumerate(sorted(given))}
        names = {} if words else _folder_names(train + test)
        chosen = train if self.training else test
        classes = [names.get(label, str(label)) for label in labels]
        return Listing(classes, [(path, labels[label]) for path, label in chosen])

    def _file(self, subset: str, split: int) -> Path:
        path = Path(self.lists.replace("{subset}", subset).replace("{split}", str(split)))
        return self.root / path if (self.root / path).is_file() else path.expanduser()


def _read_list(path: Path) -> list[tuple[str, Any]]:
    lines = read_lines(path)
    separator = next((mark for mark in "\t,;" if all(mark in line for line in lines)), None)
    rows = []
    for line in lines:
        quoted = line.startswith('"')
        fields = next(csv.reader([line], delimiter=separator or " ")) if quoted else None
        fields = fields or line.rsplit(separator, 1)
        if len(fields) != 2:
            raise UserError(f"{path} has the line {line!r}, but each must be a path and a label.")
        name, label = (field.strip().strip('"') for field in fields)
        rows.append((portable_path(name), int(label) if label.isdecimal() else label))
    return rows


def _folder_names(rows: Sequence[tuple[str, int]]) -> dict[int, str]:
    """The level of folders, innermost first, that has exactly one folder for each label."""
    for depth in range(2, min((path.count("/") for path, _ in rows), default=0) + 2):
        folders = defaultdict(set)
        for path, label in rows:
            folders[label].add(path.split("/")[-depth])
        names = {label: min(found) for label, found in folders.items() if len(found) == 1}
        if len(set(names.values())) == len(folders):
            return names
    return {}
