"""Looking inside data sets that repeat or join others, as configs or when built."""

from collections.abc import Iterator, Mapping
from typing import Any


def leaf_datasets(dataset: Any) -> Iterator[Any]:
    """The data sets that read files. ``dataset`` is a config, a built data set, or None."""
    if dataset is None:
        return
    fields = dataset if isinstance(dataset, Mapping) else getattr(dataset, "__dict__", {})
    inner = fields.get("datasets") or [fields.get("dataset", fields.get("_dataset"))]
    # mmpretrain's KFoldDataset shows only a part of the data set that it holds.
    if inner[0] is None or ("num_splits" in fields and not isinstance(dataset, Mapping)):
        yield dataset
        return
    for item in inner:
        yield from leaf_datasets(item)


def samples_of(dataset: Any) -> list[dict[str, Any]]:
    """Each file's record: its ``img_path``, and its label or the path of its mask."""
    leaves = leaf_datasets(dataset)
    return [leaf.get_data_info(index) for leaf in leaves for index in range(len(leaf))]


def data_roots(dataset: Any) -> list[str]:
    roots = (getattr(leaf, "data_root", None) for leaf in leaf_datasets(dataset))
    return list(dict.fromkeys(str(root) for root in roots if root))


def split_count(dataset: Any) -> int:
    return min(getattr(leaf, "split_count", 1) for leaf in leaf_datasets(dataset))


def split_number(dataset: Any) -> int | None:
    """Which of its protocol's splits it is, if they are numbered."""
    split = getattr(next(leaf_datasets(dataset)), "split", None)
    return split if isinstance(split, int) else None
