"""Training batches that depend on the seed and the step alone, so that a run resumes exactly."""

import os
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset

from mmtex.engine.transfers import PinnableBatch


def seed_everything(*keys: int) -> None:
    """Seed the generators that augmentation and dropout draw from."""
    seed = int(np.random.SeedSequence(keys).generate_state(1)[0])
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)
    if torch.cuda.is_initialized():
        torch.cuda.manual_seed(seed)


@contextmanager
def keeping_random_state() -> Iterator[None]:
    """Give the caller back its generators as they were."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    gpus = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
    try:
        with torch.random.fork_rng(gpus):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


class SeededBatches:
    """Reads a loader's batches from any point on, with each sample's augmentation seeded.

    Args:
        loader: Gives the data, their order and the workers' settings.
        device: Where the batches of a loader that pins its memory are sent.
        keys: The run's seed and the process's rank.
    """

    def __init__(self, loader: DataLoader, device: torch.device, *keys: int) -> None:
        self.source, self.device, self.keys = loader, device, keys
        self.skipped = self.step = 0
        self.loader: DataLoader | None = None
        if loader.batch_sampler is None or isinstance(loader.dataset, IterableDataset):
            return
        shared = ["num_workers", "pin_memory", "timeout", "multiprocessing_context"]
        shared += ["prefetch_factor", "persistent_workers"]
        self.loader = DataLoader(
            _SeededDataset(loader.dataset),  # type: ignore[arg-type]
            batch_sampler=self,
            collate_fn=partial(_collate, loader.collate_fn),
            worker_init_fn=partial(_start_worker, loader.worker_init_fn),
            **{name: getattr(loader, name) for name in shared},
        )

    def after(self, skipped: int, step: int) -> Iterator[Any]:
        """One pass without its first batches, which are not loaded. The next is for ``step``."""
        self.skipped, self.step = skipped, step
        if self.loader is None:
            return islice(self.source, skipped, None)
        if self.loader.pin_memory:
            return (batch.uploaded(self.device) for batch in self.loader)
        return (batch.content for batch in self.loader)

    def __iter__(self) -> Iterator[list[Any]]:
        """As the batch sampler: each index, with the keys that seed its sample."""
        remaining = islice(self.source.batch_sampler or (), self.skipped, None)
        for step, batch in enumerate(remaining, self.step):
            yield [(index, (*self.keys, step, place + 1)) for place, index in enumerate(batch)]


class _SeededDataset:
    def __init__(self, dataset: Any) -> None:
        self.dataset = dataset

    def __getitem__(self, item: tuple[Any, tuple[int, ...]]) -> Any:
        seed_everything(*item[1])
        return self.dataset[item[0]]


def _collate(collate: Callable[[list[Any]], Any], samples: list[Any]) -> PinnableBatch:
    return PinnableBatch(collate(samples))


def _start_worker(initialise: Any, worker: int) -> None:
    if hasattr(os, "setpgid"):
        os.setpgid(0, 0)  # A signal to the job must leave it time to finish the step and save.
    if initialise is not None:
        initialise(worker)
