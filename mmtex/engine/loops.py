"""Training loops that resume at the exact batch, without loading the ones before it."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import count, islice
from typing import Any

from mmengine.dataset import InfiniteSampler
from mmengine.runner import EpochBasedTrainLoop, IterBasedTrainLoop
from torch.utils.data import BatchSampler, DataLoader


class EpochLoop(EpochBasedTrainLoop):
    """mmengine's loop, which can also resume in the middle of an epoch."""

    def __init__(self, runner: Any, dataloader: Any, **options: Any) -> None:
        super().__init__(runner, _training_loader(runner, dataloader), **options)

    def run_epoch(self) -> None:
        self.runner.call_hook("before_train_epoch")
        self.runner.model.train()
        done = self._iter - self._epoch * len(self.dataloader)
        for index, batch in enumerate(_batches_after(self.dataloader, done), done):
            self.run_iter(index, batch)
        self.runner.call_hook("after_train_epoch")
        self._epoch += 1


class IterLoop(IterBasedTrainLoop):
    """mmengine's loop, whose classic version loads and discards every batch already trained."""

    def __init__(self, runner: Any, dataloader: Any, **options: Any) -> None:
        super().__init__(runner, _training_loader(runner, dataloader), **options)

    def run(self) -> Any:
        self.runner.call_hook("before_train")
        self.runner.call_hook("before_train_epoch")
        self.dataloader_iterator = self._remaining_batches()
        while self.iter < self.max_iters and not self.stop_training:
            self.runner.model.train()
            self.run_iter(next(self.dataloader_iterator))
            self._decide_current_val_interval()
            due = self.iter % self.val_interval == 0 or self.iter == self.max_iters
            if due and self.iter >= self.val_begin and self.runner.val_loop is not None:
                self.runner.val_loop.run()
        self.runner.call_hook("after_train_epoch")
        self.runner.call_hook("after_train")
        return self.runner.model

    def _remaining_batches(self) -> Iterator[Any]:
        loader = self.dataloader
        sampler = getattr(loader.batch_sampler, "sampler", loader.sampler)
        if isinstance(sampler, InfiniteSampler):
            sampler.indices = sampler._indices_of_rank()  # Prefetching may have drawn from it.
            yield from _batches_after(loader, self.iter)
        passes, done = divmod(self.iter, len(loader))
        for epoch in count(passes):
            if hasattr(sampler, "set_epoch"):
                sampler.set_epoch(epoch)
            yield from _batches_after(loader, done if epoch == passes else 0)


def _training_loader(runner: Any, dataloader: Any) -> DataLoader:
    own_seeds = runner._randomness_cfg.get("diff_rank_seed", False)
    loader = runner.build_dataloader(dataloader, seed=runner.seed, diff_rank_seed=own_seeds)
    batches = loader.batch_sampler
    if type(batches) is BatchSampler and len(batches) > 1:
        # Batch norm after a pooling cannot train on a last batch of one image.
        batches.drop_last |= len(loader.sampler) % batches.batch_size == 1
    loader.worker_init_fn = partial(_start_worker, loader.worker_init_fn)
    return loader


def _start_worker(initialise: Any, worker: int) -> None:
    if hasattr(os, "setpgid"):
        os.setpgid(0, 0)  # A signal to the job must leave it time to finish the step and save.
    if initialise is not None:
        initialise(worker)


def _batches_after(loader: DataLoader, done: int) -> Iterator[Any]:
    batches = loader.batch_sampler
    if type(batches) is not BatchSampler:  # Its batches cannot be counted in indices.
        yield from islice(loader, done, None)
        return
    sampler = batches.sampler
    batches.sampler = _Tail(sampler, done * batches.batch_size)
    try:
        yield from loader
    finally:
        batches.sampler = sampler


class _Tail:
    """A sampler without its first indices. It keeps the length, which hooks take for an epoch's."""

    def __init__(self, sampler: Any, start: int) -> None:
        self.sampler, self.start = sampler, start

    def __iter__(self) -> Iterator[int]:
        return islice(self.sampler, self.start, None)

    def __len__(self) -> int:
        return len(self.sampler)
