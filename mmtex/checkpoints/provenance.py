"""What a model has seen: its training images, and those of every model that it started from."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The data of one run.

    Attributes:
        images: Their `mmtex.fingerprints`, one a row.
        digest: Of the images together with their labels or masks.
        benchmark: The published split that they are the training side of, if any.
    """

    images: np.ndarray
    digest: str
    benchmark: str | None = None


@dataclass(frozen=True)
class UnreadSet:
    """The data of a run that recorded where its images are, but not what they hold.

    Format 1 recorded no more, nor does a run whose data check is off. The images are read when a
    score depends on them.

    Attributes:
        config: The run's, as text.
        format: That of the checkpoint which the config comes from.
        count: How many training images there were.
        split: Which of the data set's splits they are.
        file_list: The digest of the names and labels that a user's folder held.
    """

    config: str
    format: int
    count: int | None
    split: int | None = None
    file_list: str | None = None


@dataclass(frozen=True)
class Provenance:
    """
    Attributes:
        sets: The earliest ancestor's first, and the model's own last.
    """

    sets: tuple[TrainingSet | UnreadSet, ...] = ()

    def then(self, *later: TrainingSet | UnreadSet) -> "Provenance":
        """That of a model which goes on to train on more data. No set is kept twice."""
        repeated = {_identity(item) for item in later}
        return Provenance((*(x for x in self.sets if _identity(x) not in repeated), *later))

    def to_records(self) -> list[dict[str, Any]]:
        """As tensors and plain values, which ``torch.load(weights_only=True)`` accepts."""
        records = [asdict(item) for item in self.sets]
        for record in records:
            if "images" in record:
                record["images"] = torch.tensor(record["images"])
        return records

    @classmethod
    def from_records(cls, records: Sequence[dict[str, Any]]) -> "Provenance":
        return cls(tuple(map(_from_record, records)))


def _identity(item: TrainingSet | UnreadSet) -> object:
    return (item.digest, item.benchmark) if isinstance(item, TrainingSet) else item


def _from_record(record: dict[str, Any]) -> TrainingSet | UnreadSet:
    if "images" in record:
        return TrainingSet(record["images"].numpy(), record["digest"], record["benchmark"])
    return UnreadSet(**record)
