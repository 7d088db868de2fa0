"""Which images go together, and on which side. ``fit``, ``train`` and ``crossval`` all ask here.

Splits depend on the images' names and content alone: not on the file system, nor on the version of
a library.
"""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from mmtex.datasets.io.tiff import file_and_page
from mmtex.errors import UserError
from mmtex.fingerprints import digests_of, find_scenes, joined

Sample = tuple[str, int]  # A path under the data root, and a label from 0.
FOLDS = 5  # Of a folder that has no held-out images of its own.


class MissingSubset(UserError):
    """A folder has no images for training, or none that can be held out."""


class Groups(NamedTuple):
    """Images that show one object, and so must stay on one side of every split.

    Attributes:
        numbers: Each image's group, from 0.
        rule: What was kept together, in words. It is empty if every image stands alone.
    """

    numbers: np.ndarray
    rule: str

    def __str__(self) -> str:
        return f"{self.numbers.max() + 1} groups, keeping together {self.rule}" if self.rule else ""


def find_groups(
    samples: Sequence[Sample], images: np.ndarray, setting: str | None = None
) -> Groups:
    """Join the images of one object with each other, and with their copies and other exposures.

    Args:
        samples: Their paths start with the class's folder, if there are such folders.
        images: Their fingerprints.
        setting: What names an object. By default it is a subfolder, in each class that has several.
            A regular expression names it by its capture groups, or else by its whole match.
            ``none`` says that names mean nothing. ``identical`` also sets aside all likeness, and
            joins only images with the same pixels.
    """
    names = [name for name, _ in samples]
    if setting == "identical":
        numbers = _numbered(digests_of(images))
        return Groups(numbers, "identical images" if _has_pairs(numbers) else "")
    if setting == "none":
        objects, rule = np.arange(len(names)), ""
    elif setting is None:
        objects, rule = _numbered(_subfolders(names)), "each subfolder"
    else:
        objects = _numbered([_match(setting, name) for name in names])
        rule = f"each match of {setting}"
    numbers, rules = np.arange(len(names)), []
    for words, others in (
        (rule, objects),
        ("each stack's pages", _stacks(samples)),
        ("copies and shots of one scene", _scenes(samples, images)),
    ):
        merged = _numbered(joined(2 * len(names), numbers, len(names) + others)[numbers].tolist())
        if merged.max() < numbers.max():
            rules.append(words)
        numbers = merged
    return Groups(numbers, ", and ".join(rules))


def fold_count(labels: Sequence[int], groups: Sequence[int], most: int) -> int:
    """As many folds as can each hold out a group of the class that has most."""
    return min(most, max(groups_in_each_class(labels, groups).values()))


def groups_in_each_class(labels: Sequence[int], groups: Sequence[int]) -> dict[int, int]:
    members = defaultdict(set)
    for label, group in zip(labels, groups, strict=True):
        members[label].add(group)
    return {label: len(found) for label, found in members.items()}


def grouped_folds(
    samples: Sequence[Sample], groups: Sequence[int], folds: int, seed: int = 0
) -> np.ndarray:
    """A fold from 0 for each sample. A group is dealt whole, as its first sample would be."""
    firsts: dict[int, Sample] = {}
    for group, sample in zip(groups, samples, strict=True):
        firsts.setdefault(group, sample)
    dealt = dict(zip(firsts, stratified_folds(list(firsts.values()), folds, seed), strict=True))
    return np.array([dealt[group] for group in groups])


def folds_keeping_classes(
    names: Sequence[str], shown: Sequence[set[int]], groups: np.ndarray, most: int
) -> np.ndarray:
    """Folds for images that each show several classes, dealt by the rarest in each group.

    A group that alone shows some class gets -1 and is never held out, or nothing could learn it.
    """
    classes_of = defaultdict[int, set[int]](set)
    for group, labels in zip(groups.tolist(), shown, strict=True):
        classes_of[group] |= labels
    spread = Counter(label for labels in classes_of.values() for label in labels)
    rarest = {
        group: min(labels, key=lambda label: (spread[label], label), default=-1)
        for group, labels in classes_of.items()
    }
    free = [row for row, group in enumerate(groups) if spread[rarest[group]] != 1]
    folds = np.full(len(names), -1)
    # A score needs two classes, and a part with no defect shows only one.
    if len(classes_of) > 1 and len({label for row in free for label in shown[row]}) > 1:
        samples = [(names[row], rarest[groups[row]]) for row in free]
        varied = {groups[row] for row in free if len(classes_of[groups[row]]) > 1}
        count = min(most, len(varied or set(groups[free])))
        folds[free] = grouped_folds(samples, groups[free].tolist(), count)
    return folds if folds.any() else folds - 1  # One fold of all would leave nothing to train on.


def stratified_folds(samples: Sequence[Sample], folds: int, seed: int) -> list[int]:
    """A fold from 0 for each named and labelled sample, with every class dealt out evenly."""

    def draw(index: int) -> bytes:
        name = unicodedata.normalize("NFC", samples[index][0])  # macOS decomposes accents.
        return hashlib.sha256(f"{seed}/{name}".encode(errors="surrogateescape")).digest()

    by_class = defaultdict(list)
    for index, (_, label) in enumerate(samples):
        by_class[label].append(index)
    dealt = [index for label in sorted(by_class) for index in sorted(by_class[label], key=draw)]
    fold_of = {index: turn % folds for turn, index in enumerate(dealt)}
    return [fold_of[index] for index in range(len(samples))]


def _stacks(samples: Sequence[Sample]) -> np.ndarray:
    """A stack's pages are one object, unless it is all that its class has."""
    files = [file_and_page(name)[0] for name, _ in samples]
    in_class = Counter(label for _, label in set(zip(files, (x[1] for x in samples), strict=True)))
    return _numbered(
        [file if in_class[x[1]] > 1 else x for file, x in zip(files, samples, strict=True)]
    )


def _scenes(samples: Sequence[Sample], images: np.ndarray) -> np.ndarray:
    """A likeness that most of a class shares is that of the rig, and joins only copies."""
    scenes, labels = find_scenes(images).tolist(), [label for _, label in samples]
    sizes, shares = Counter(labels), Counter(zip(scenes, labels, strict=True))
    rigs = {scene for (scene, label), n in shares.items() if n > max(sizes[label] / 2, 1)}
    copies = find_scenes(images, copies_only=True).tolist() if rigs else scenes
    pairs = zip(scenes, copies, strict=True)
    return _numbered([(scene, copy if scene in rigs else None) for scene, copy in pairs])


def _numbered(keys: Sequence[Hashable]) -> np.ndarray:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _has_pairs(numbers: np.ndarray) -> bool:
    return numbers.max() + 1 < len(numbers)


def _subfolders(names: Sequence[str]) -> list[tuple[str, ...]]:
    paths = [PurePath(name).parts for name in names]
    inside = defaultdict[str, set[str]](set)
    for parts in paths:
        if len(parts) > 2:
            inside[parts[0]].add(parts[1])
    return [parts[:2] if len(inside[parts[0]]) > 1 else parts for parts in paths]


def _match(pattern: str, name: str) -> Hashable:
    try:
        found = re.search(pattern, name)
    except re.error as error:
        raise UserError(f"--groups {pattern} is not a regular expression: {error}.") from None
    if found is None:
        raise UserError(f"--groups {pattern} does not match {name}. It must match every image.")
    return found.groups() or found[0]
