"""Leaving to Triton's autotuner the settings that only a measurement can choose."""

import os
from collections.abc import Callable, Sequence

import triton

INTERPRETING = os.environ.get("TRITON_INTERPRET") == "1"


def autotuned(
    configs: Sequence[triton.Config], key: Sequence[str], accumulated: Sequence[str] = ()
) -> Callable:
    """Decorate a kernel, so that each of ``configs`` is timed at its first launch.

    Args:
        configs: The interpreter cannot time them, and takes the first.
        key: The arguments whose new values are timed afresh. Sizes of maps are never among them,
            since validation meets hundreds.
        accumulated: The tensors that the kernel adds to, which are zeroed between trials.
    """
    tried = list(configs[:1] if INTERPRETING else configs)
    return triton.autotune(tried, list(key), reset_to_zero=list(accumulated) or None)
