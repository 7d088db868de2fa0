"""Training loops that resume at the exact batch, without loading the ones before it."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from mmengine.dataset import InfiniteSampler
from mmengine.runner import EpochBasedTrainLoop, IterBasedTrainLoop, Runner
from torch.utils.data import BatchSampler, DataLoader

from mmtex.engine.acceleration import accelerated_loader
from mmtex.engine.batches import SeededBatches, seed_everything


class EpochLoop(EpochBasedTrainLoop):
    """mmengine's loop, which can also resume in the middle of an epoch."""

    def __init__(self, runner: Runner, dataloader: Any, **options: Any) -> None:
        super().__init__(runner, _training_loader(runner, dataloader), **options)
        self.batches = SeededBatches(self.dataloader, runner.device, runner.seed, runner.rank)

    def run_epoch(self) -> None:
        self.runner.call_hook("before_train_epoch")
        self.runner.model.train()
        done = self._iter - self._epoch * len(self.dataloader)
        for index, batch in enumerate(self.batches.after(done, self._iter), done):
            seed_everything(self.runner.seed, self.runner.rank, self._iter)
            self.run_iter(index, batch)
        self.runner.call_hook("after_train_epoch")
        self._epoch += 1


class IterLoop(IterBasedTrainLoop):
    """mmengine's loop, whose classic version loads and discards every batch already trained."""

    def __init__(self, runner: Runner, dataloader: Any, **options: Any) -> None:
        loader = _training_loader(runner, dataloader)
        self.batches = SeededBatches(loader, runner.device, runner.seed, runner.rank)
        workers, loader.num_workers = loader.num_workers, 0  # Upstream would start them, to no use.
        super().__init__(runner, loader, **options)
        loader.num_workers = workers

    def run(self) -> Any:
        self.runner.call_hook("before_train")
        self.runner.call_hook("before_train_epoch")
        self.dataloader_iterator = self._remaining_batches()
        while self.iter < self.max_iters and not self.stop_training:
            self.runner.model.train()
            batch = next(self.dataloader_iterator)
            seed_everything(self.runner.seed, self.runner.rank, self.iter)
            self.run_iter(batch)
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
        endless = isinstance(sampler, InfiniteSampler)
        passes, done = (0, self.iter) if endless else divmod(self.iter, len(loader))
        for epoch in count(passes):
            if hasattr(sampler, "set_epoch"):
                sampler.set_epoch(epoch)
            yield from self.batches.after(done if epoch == passes else 0, self.iter)


def _training_loader(runner: Runner, dataloader: Any) -> DataLoader:
    own_seeds = runner._randomness_cfg.get("diff_rank_seed", False)
    dataloader = accelerated_loader(dataloader, runner.cfg)
    loader = runner.build_dataloader(dataloader, seed=runner.seed, diff_rank_seed=own_seeds)
    batches = loader.batch_sampler
    if type(batches) is BatchSampler and len(batches) > 1:
        # Batch norm after a pooling cannot train on a last batch of one image.
        batches.drop_last |= len(loader.sampler) % batches.batch_size == 1
    return loader
