"""Batch norm over all ranks that never waits for the GPU.

torch's ``SyncBatchNorm`` drops empty ranks by a boolean mask, whose size the host must read back:
62 stalls in a step of PSPNet. Here an empty rank has the weight zero. It also runs on CPUs.
"""

from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.autograd.function import once_differentiable

from mmtex.ops.arguments import laid_out_like, working_dtype


class SyncBatchNorm(nn.modules.batchnorm._BatchNorm):
    """It has the arguments, statistics and checkpoint keys of ``torch.nn.SyncBatchNorm``."""

    process_group: Any = None

    def _check_input_dim(self, x: Tensor) -> None:
        if x.ndim < 2:
            raise ValueError(f"Expected an input of [B, C, ...], got {list(x.shape)}.")

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and distributed.is_initialized()):
            return super().forward(x)
        if distributed.get_world_size(self.process_group) == 1:
            return super().forward(x)
        with torch.no_grad():
            mean, variance, counts = _shared_statistics(x, self.process_group)
            if self.track_running_stats:
                self._track(mean, variance * counts.sum() / (counts.sum() - 1))
        statistics = mean, variance, counts
        return _Normalise.apply(x, self.weight, self.bias, statistics, self.eps, self.process_group)

    def _track(self, mean: Tensor, variance: Tensor) -> None:
        steps = self.get_buffer("num_batches_tracked").add_(1)
        share = 1 / steps if self.momentum is None else self.momentum
        for name, value in (("running_mean", mean), ("running_var", variance)):
            running = self.get_buffer(name)
            running += share * (value - running)


def replace_sync_batch_norms(model: nn.Module) -> nn.Module:
    """Turn each of torch's layers into this one, in place."""
    for module in model.modules():
        # mmcv builds a subclass. One with a forward pass of its own is left alone.
        if type(module).forward is nn.SyncBatchNorm.forward:
            module.__class__ = SyncBatchNorm
    return model


def _shared_statistics(x: Tensor, group: Any) -> tuple[Tensor, Tensor, Tensor]:
    """Each channel's mean and biased variance over all ranks, and each rank's number of values."""
    channels, dtype = x.shape[1], working_dtype(x)
    own = x.new_zeros(3, channels, dtype=dtype)
    if x.numel():
        # Given running statistics in float32, a CPU returns its results in float32 too.
        own[0], own[1] = torch.batch_norm_update_stats(x, own[0].clone(), own[1].clone(), 0.0)
        own[2].fill_(x.numel() // channels)
    gathered = [torch.empty_like(own) for _ in range(distributed.get_world_size(group))]
    distributed.all_gather(gathered, own, group)
    means, variances, counts = torch.stack(gathered, 1)
    shares = counts / counts.sum(0)
    mean = (shares * means).sum(0)
    return mean, (shares * (variances + (means - mean).square())).sum(0), counts[:, 0]


class _Normalise(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        weight: Tensor | None,
        bias: Tensor | None,
        statistics: tuple[Tensor, Tensor, Tensor],
        eps: float,
        group: Any,
    ) -> Tensor:
        mean, variance, counts = statistics
        scale = torch.ones_like(mean) if weight is None else weight.to(mean.dtype)
        shift = torch.zeros_like(mean) if bias is None else bias.to(mean.dtype)
        ctx.save_for_backward(x, scale, mean, (variance + eps).rsqrt(), counts)
        ctx.group = group
        return torch.batch_norm(x, scale, shift, mean, variance, False, 0.0, eps, False)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, scale, mean, inverse_std, counts = ctx.saved_tensors
        grad = laid_out_like(grad, x) if x.ndim == 4 else grad.contiguous()
        grad_weight = grad_bias = torch.zeros_like(mean)
        if x.numel():
            _, grad_weight, grad_bias = torch.ops.aten.native_batch_norm_backward(
                grad, x, scale, None, None, mean, inverse_std, True, 0.0, [False, True, True]
            )
        sums = torch.stack([grad_bias, grad_weight / inverse_std])
        distributed.all_reduce(sums, group=ctx.group)
        # The last step in one kernel, which torch has for CUDA alone.
        finish = torch.batch_norm_backward_elemt if x.is_cuda and x.numel() else _input_gradient
        grad_x = finish(grad, x, mean, inverse_std, scale, sums[0], sums[1], counts.int())
        # The parameters' gradients stay this rank's: DistributedDataParallel averages them.
        _, has_weight, has_bias, *_ = ctx.needs_input_grad
        parameters = grad_weight if has_weight else None, grad_bias if has_bias else None
        return grad_x, *parameters, None, None, None


def _input_gradient(
    grad: Tensor,
    x: Tensor,
    mean: Tensor,
    inverse_std: Tensor,
    scale: Tensor,
    grad_sum: Tensor,
    centred_sum: Tensor,
    counts: Tensor,
) -> Tensor:
    """The two sums are those of ``grad`` and ``grad * (x - mean)``, over all ranks."""
    by_channel = [-1] + [1] * (x.ndim - 2)
    slope = (centred_sum * inverse_std.square() / counts.sum()).view(by_channel)
    explained = (x - mean.view(by_channel)) * slope + (grad_sum / counts.sum()).view(by_channel)
    return ((grad - explained) * (scale * inverse_std).view(by_channel)).to(x.dtype)
