"""Seeded splits that depend on names alone: not on the file system, nor on a library's version."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Sequence


def stratified_folds(samples: Sequence[tuple[str, int]], folds: int, seed: int) -> list[int]:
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
