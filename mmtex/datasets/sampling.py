"""Choosing a few images to stand for many."""

import itertools
from collections import Counter
from collections.abc import Sequence

import numpy as np


def rare_classes_first(shown: Sequence[set[int]]) -> list[int]:
    """The images in an order whose every beginning shows as many classes as it can."""
    shuffled = np.random.default_rng(0).permutation(len(shown)).tolist()
    counts = Counter(label for labels in shown for label in labels)
    rarest_first = sorted(counts, key=lambda label: (counts[label], label))
    queues = [[image for image in shuffled if label in shown[image]] for label in rarest_first]
    in_turns = (
        image for turn in itertools.zip_longest(*queues) for image in turn if image is not None
    )
    return list(dict.fromkeys(in_turns))
