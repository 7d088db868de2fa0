"""Comparing an op with its literal form."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor

from benchmarks.measuring import Work, kept_bytes, peak_bytes, time_in_turns
from benchmarks.tables import Ratio, Row, megabytes
from mmtex.ops import use_backend

Op = Callable[..., Tensor]


def map_sizes(device: torch.device) -> list[tuple[int, int, int]]:
    """Batch, height and width: the last stage of two classifiers, then of three segmenters."""
    n = 1 if device.type == "cpu" else 4
    return [(8 * n, 7, 7), (8 * n, 14, 14), (n, 64, 64), (n, 97, 97), (1, 128, 256)]


def with_backward(op: Op, inputs: Sequence[Tensor], pull: Tensor) -> Work:
    return lambda: torch.autograd.grad(op(*inputs), inputs, pull)


def compare(
    label: str,
    op: Op,
    baseline: Op,
    inputs: Sequence[Tensor],
    speedups: tuple[float, float] | None = None,
    kept_share: float | None = None,
) -> Row:
    """Time forward plus backward.

    Args:
        speedups: The least on a CPU and on a GPU, for the size that has a target. On a GPU that
            size is also timed on the portable code, and against the baseline compiled.
        kept_share: The most memory kept for backward, as a share of the baseline's.
    """
    device = inputs[0].device
    inputs = [x.requires_grad_() for x in inputs]
    pull = torch.randn_like(op(*inputs))
    works = [with_backward(form, inputs, pull) for form in (op, baseline)]
    ours, theirs = time_in_turns(works, device, seconds=1)
    kept = [kept_bytes(partial(form, *inputs)) for form in (op, baseline)]
    least = speedups[device.type != "cpu"] if speedups else 1
    row: Row = {
        "Input": label,
        "mmtex": ours,
        "Baseline": theirs,
        "Times faster": Ratio(theirs.median / ours.median, at_least=least),
        "Kept for backward": megabytes(*kept),
        "Share kept": Ratio(kept[0] / kept[1], at_most=kept_share),
        "mmtex's peak": megabytes(peak_bytes(works[0], device)),
    }
    if device.type == "cuda":
        row["Times faster than portable"] = row["Than the baseline compiled"] = ""
        if speedups:
            rivals = (
                use_backend("portable")(works[0]),
                with_backward(torch.compile(baseline), inputs, pull),
            )
            portable, compiled = time_in_turns(rivals, device, seconds=0.5)
            row["Times faster than portable"] = Ratio(portable.median / ours.median, at_least=1)
            row["Than the baseline compiled"] = Ratio(compiled.median / ours.median, at_least=1)
    return row
