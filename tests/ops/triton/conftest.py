import pytest
import torch

from mmtex.ops import backends


@pytest.fixture(
    params=[pytest.param("cuda", marks=pytest.mark.gpu) if torch.cuda.is_available() else "cpu"]
)
def kernel_device(request, monkeypatch):
    """A GPU, or else the CPU with Triton's interpreter. No kernel has been used yet."""
    pytest.importorskip("triton", "3.0")
    for name, fresh in {"_passed": set(), "_failures": {}, "_choices": {}}.items():
        monkeypatch.setattr(backends, name, fresh)
    return request.param
