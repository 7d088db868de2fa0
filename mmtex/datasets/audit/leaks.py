"""The one guard of every score: no image of it was trained on, by the model or by an ancestor."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from mmengine.registry import DATASETS, DefaultScope

from mmtex.checkpoints.format1 import file_list_digest
from mmtex.checkpoints.provenance import Provenance, TrainingSet, UnreadSet
from mmtex.checkpoints.stored_config import parse_config
from mmtex.datasets.audit.contents import Contents, unlabelled_contents
from mmtex.datasets.wrappers import data_roots, leaf_datasets, split_count, split_number
from mmtex.errors import UserError
from mmtex.fingerprints import find_copies
from mmtex.wording import some_of


class Copies(NamedTuple):
    """
    Attributes:
        pairs: Each tested image that was trained on, and its row in the training set.
        published: Whether they are part of a benchmark as its authors split it.
    """

    pairs: list[tuple[str, int]]
    published: bool


def find_trained(tested: Contents, trained: TrainingSet) -> Copies:
    originals = find_copies(tested.images, trained.images)
    pairs = [
        (path, row) for path, row in zip(tested.paths, originals.tolist(), strict=True) if row >= 0
    ]
    same_split = tested.benchmark is not None and tested.benchmark == trained.benchmark
    # No benchmark is mostly copies. Such data is the training side, or has been mixed with it.
    return Copies(pairs, same_split and 2 * len(pairs) <= len(tested.paths))


def require_unseen(
    dataset: Any, provenance: Provenance, model: str, allow_duplicates: bool = False
) -> str:
    """Refuse a data set that holds images which a model has been trained on.

    Args:
        dataset: What is about to be scored.
        provenance: The model's.
        model: Its name, for the message.
        allow_duplicates: Let copies pass, as those within a published split do.

    Returns:
        A remark on the copies that pass, or nothing.
    """
    if not provenance.sets:
        return ""
    tested, refused, passed = unlabelled_contents(dataset), set[str](), set[str]()
    for recorded in provenance.sets:
        known = [recorded] if isinstance(recorded, TrainingSet) else _read(recorded, dataset, model)
        for copies in (find_trained(tested, trained) for trained in known):
            verdict = passed if copies.published or allow_duplicates else refused
            verdict.update(path for path, _ in copies.pairs)
    if refused:
        advice = "Score it on other images"
        if split_count(dataset) > 1:
            advice = "Use the data and the --split that it was trained with, or other images"
        raise UserError(
            f"{model} was trained on {len(refused)} of these {len(tested.paths)} images, or on "
            f"copies of them: {some_of(sorted(refused), 3)}. That would flatter the score. "
            f"{advice}."
        )
    if passed:
        return f"{len(passed)} of the images are copies of training images, such as {min(passed)}"
    return ""


def matches_record(dataset: Any, record: UnreadSet) -> bool:
    """Whether a training set has the files that a run recorded, as far as it recorded them."""
    if record.file_list is None:
        return len(dataset) == record.count
    return file_list_digest(getattr(dataset, "all_samples", ())) == record.file_list


def _read(record: UnreadSet, tested: Any, model: str) -> list[TrainingSet]:
    """An unread set's images, from where they were or from where the tested ones now are."""
    found = [
        unlabelled_contents(dataset).as_training_set()
        for dataset in _rebuilt(record, tested)
        if matches_record(dataset, record)
    ]
    is_same_split = record.file_list is None and record.split in (None, split_number(tested))
    if not found and split_count(tested) > 1 and not is_same_split:
        raise UserError(
            f"{model} was trained on split {record.split} of files that have changed since, so it "
            "is not known which of these it has seen. Restore them, or put the images to score in "
            "a folder test/."
        )
    return found


def _rebuilt(record: UnreadSet, tested: Any) -> Iterator[Any]:
    try:
        cfg = parse_config(record.config, record.format, "the model", [Path()])
    except UserError:  # It names code of the user's own.
        return
    description = cfg.train_dataloader.dataset
    for root in (None, *data_roots(tested)):
        if root is not None:
            for leaf in leaf_datasets(description):
                leaf["data_root"] = root
        with (
            suppress(UserError, OSError, KeyError),
            DefaultScope.overwrite_default_scope(cfg.default_scope),
        ):
            dataset = DATASETS.build(description)
            yield dataset
