"""Choosing a device, and knowing what it computes quickly."""

import os
from functools import cache
from pathlib import Path

import torch

from mmtex.errors import UserError


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The named device, if it works. By default a CUDA GPU, or else the CPU."""
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0].partition(". ")[0]
        raise UserError(
            f"--device {name} cannot be used: {reason}. Name one such as cpu, cuda or cuda:1."
        ) from error


def has_bfloat16(device: torch.device) -> bool:
    """Whether it has instructions for bfloat16. Other devices emulate it, which is slow.

    ``MMTEX_CPU_BFLOAT16=0`` or ``1`` overrides what a CPU reports.
    """
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    if device.type != "cpu":
        return False
    if forced := os.environ.get("MMTEX_CPU_BFLOAT16"):
        return forced != "0"
    return torch.backends.mkldnn.is_available() and _cpu_reports_bfloat16()


@cache
def _cpu_reports_bfloat16() -> bool:
    """Processors with AMX have AVX512-BF16 too."""
    if hasattr(torch.cpu, "_is_avx512_bf16_supported"):
        return torch.cpu._is_avx512_bf16_supported()
    details = Path("/proc/cpuinfo")  # The classic stack's torch cannot tell.
    return details.exists() and "avx512_bf16" in details.read_text()
