"""Which images show one object, and so must stay in one fold."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from mmtex.errors import UserError


def find_groups(
    names: Sequence[str], digests: Sequence[str], pattern: str | None
) -> tuple[np.ndarray, str]:
    """A number for each image's group, and the rule in words. Copies always share a group.

    Args:
        names: Paths that start with the class's folder.
        digests: Of the images' pixels.
        pattern: A regular expression whose match in a name is its group, or ``none``. By default
            subfolders are groups, in each class that has several.
    """
    subfolders = defaultdict[str, set[str]](set)
    for parts in (PurePath(name).parts for name in names):
        subfolders[parts[0]].update(parts[1:-1][:1])
    divided = {name for name, found in subfolders.items() if len(found) > 1}
    if pattern is None and divided:
        paths = (PurePath(name).parts for name in names)
        keys = ["/".join(parts[:2] if parts[0] in divided else parts) for parts in paths]
        some = f" of the {len(divided)} classes that have several"
        rule = "each subfolder" + some * (len(divided) < len(subfolders))
    elif pattern in (None, "none"):
        keys, rule = list(names), ""
    else:
        keys, rule = [_match(str(pattern), name) for name in names], f"each match of {pattern}"

    joined = DisjointSet([*(("key", key) for key in keys), *digests])
    for key, digest in zip(keys, digests, strict=True):
        joined.merge(("key", key), digest)
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(joined[digest], len(numbers)) for digest in digests]), rule


def _match(pattern: str, name: str) -> str:
    try:
        found = re.search(pattern, name)
    except re.error as error:
        raise UserError(f"--groups {pattern} is not a regular expression: {error}.") from None
    if found is None:
        raise UserError(f"--groups {pattern} does not match {name}. It must match every image.")
    return found[0]
