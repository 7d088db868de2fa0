"""Ranks that share a batch unevenly get what one process gets from torch's batch norm."""

import pytest
import torch
from torch import distributed, nn
from torch.testing import assert_close
from toy_runs import CHECKOUT, run

from mmtex.layers.sync_batch_norm import replace_sync_batch_norms

CASES = [
    # Each rank's images, the layer's options, the dtype and the layout.
    ((3, 1), {}, torch.float64, torch.contiguous_format),
    ((0, 4), dict(momentum=None), torch.float64, torch.channels_last),
    ((2, 2), dict(affine=False, track_running_stats=False), torch.float32, torch.channels_last),
    ((1, 3), dict(eps=0.1), torch.bfloat16, torch.channels_last),
]


def compare_on_one_rank(rank, folder):
    distributed.init_process_group("gloo", f"file://{folder}/meeting", rank=rank, world_size=2)
    for shares, options, dtype, layout in CASES:
        torch.manual_seed(0)
        plain = nn.BatchNorm2d(5, **options).double()
        for parameter in plain.parameters():
            nn.init.normal_(parameter)
        shared = replace_sync_batch_norms(nn.SyncBatchNorm(5, **options))
        shared.to(torch.promote_types(dtype, torch.float32)).load_state_dict(plain.state_dict())
        tolerance = 8 * torch.finfo(dtype).eps
        close = dict(check_dtype=False, rtol=0, atol=10 * tolerance)
        for _ in range(2):
            whole, pull = (torch.randn(4, 5, 3, 2).mul(2).add(1).to(dtype) for _ in range(2))
            own = whole.split(shares)[rank].clone(memory_format=layout).requires_grad_()
            whole = whole.double().requires_grad_()
            found, expected = shared(own), plain(whole)
            found.backward(pull.split(shares)[rank])
            expected.backward(pull.double())
            assert found.dtype == dtype
            near = dict(
                close, rtol=tolerance, atol=tolerance if dtype == torch.bfloat16 else close["atol"]
            )
            assert_close(found, expected.split(shares)[rank], **near)
            assert_close(own.grad, whole.grad.split(shares)[rank], **near)
        assert_close(
            shared.state_dict(), plain.state_dict(), check_dtype=False, rtol=1e-5, atol=1e-6
        )
        for ours, theirs in zip(shared.parameters(), plain.parameters(), strict=True):
            distributed.all_reduce(ours.grad)
            assert_close(ours.grad, theirs.grad, check_dtype=False, rtol=1e-4, atol=1e-4)
        assert_close(shared.eval()(own), plain.eval()(own.double()), **near)


@pytest.mark.slow
def test_two_ranks_equal_one_process(tmp_path):
    script = f"""
import runpy, sys, torch
sys.path.append({str(CHECKOUT / "tests")!r})
work = runpy.run_path({__file__!r})["compare_on_one_rank"]
torch.multiprocessing.start_processes(work, ({str(tmp_path)!r},), 2, start_method="fork")
"""
    run("-c", script)
