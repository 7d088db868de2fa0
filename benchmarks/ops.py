"""Comparing an op with its literal form."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor

from benchmarks.measuring import Work, kept_bytes, peak_bytes, time_in_turns
from benchmarks.tables import Ratio, Row, megabytes

Op = Callable[..., Tensor]
# Batch, height and width: the last stage of two classifiers, then of three segmenters.
MAPS = ((8, 7, 7), (8, 14, 14), (1, 64, 64), (1, 97, 97), (1, 128, 256))


def with_backward(op: Op, inputs: Sequence[Tensor]) -> Work:
    with torch.no_grad():
        pull = torch.randn_like(op(*inputs))
    return lambda: torch.autograd.grad(op(*inputs), inputs, pull)


def compare(
    label: str,
    op: Op,
    baseline: Op,
    inputs: Sequence[Tensor],
    speedup: float = 1,
    kept_share: float | None = None,
) -> Row:
    """Time forward plus backward. The targets are a least speed-up and a most share of memory."""
    device = inputs[0].device
    inputs = [x.requires_grad_() for x in inputs]
    works = [with_backward(form, inputs) for form in (op, baseline)]
    ours, theirs = time_in_turns(works, device, seconds=1)
    kept = [kept_bytes(partial(form, *inputs)) for form in (op, baseline)]
    return {
        "Input": label,
        "mmtex": ours,
        "Baseline": theirs,
        "Times faster": Ratio(theirs.median / ours.median, at_least=speedup),
        "Kept for backward": megabytes(*kept),
        "Share kept": Ratio(kept[0] / kept[1], at_most=kept_share),
        "Peak": megabytes(*(peak_bytes(work, device) for work in works)),
    }
