"""Feeding a model: images are decoded ahead of it, in parallel, and go through it in batches."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import groupby, islice
from typing import Any, NamedTuple, TypeVar

import numpy as np
from mmengine.dataset import pseudo_collate
from mmengine.model import BaseModel
from torch import Tensor, nn

from mmtex.cores import usable_cores

BATCH = 16
MOST_THREADS = 8  # Each may hold a whole photograph.

Item = TypeVar("Item")
Loaded = TypeVar("Loaded")
Sample = dict[str, Any]


def load_ahead(
    load: Callable[[Item], Loaded], items: Iterable[Item], ahead: int = 2 * BATCH
) -> Iterator[tuple[Item, Future[Loaded]]]:
    """Each item in order, with its loading, which threads start up to ``ahead`` items early."""
    pool = ThreadPoolExecutor(min(usable_cores(), MOST_THREADS, ahead))
    started: deque[tuple[Item, Future[Loaded]]] = deque()
    try:
        for item in items:
            started.append((item, pool.submit(load, item)))
            if len(started) > ahead:
                yield started.popleft()
        while started:
            yield started.popleft()
    finally:
        pool.shutdown(cancel_futures=True)


class Classified(NamedTuple):
    """What a classifier made of one image.

    Attributes:
        probabilities: One for each class.
        features: What the head's last linear layer was given, if it has one.
    """

    probabilities: np.ndarray
    features: np.ndarray | None


def classify(
    model: BaseModel, samples: Iterable[tuple[Item, Sample]], batch_size: int = BATCH
) -> Iterator[tuple[Item, Classified]]:
    """Run a classifier over named samples. A batch holds one size, so nothing is padded."""
    last_linear = [part for part in model.head.modules() if isinstance(part, nn.Linear)][-1:]
    for _, alike in groupby(samples, lambda named: named[1]["inputs"].shape):
        while batch := list(islice(alike, batch_size)):
            given: list[Tensor] = []
            with ExitStack() as hooks:
                for layer in last_linear:
                    hook = layer.register_forward_pre_hook(lambda _, x, to=given: to.extend(x))
                    hooks.enter_context(hook)
                outputs = model.test_step(pseudo_collate([sample for _, sample in batch]))
            features = given[-1].float().cpu().numpy() if given else [None] * len(batch)
            for (item, _), output, vector in zip(batch, outputs, features, strict=True):
                yield item, Classified(output.pred_score.float().cpu().numpy(), vector)
