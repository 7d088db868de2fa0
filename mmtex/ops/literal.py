"""The ops as their equations read, on unfolded windows.

They are slow and need window-sized memory. The tests take them as the oracle and the benchmarks
as the baseline, so they share no code with the ops. Exported ONNX graphs hold them too.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor


def _windows(maps: Tensor, size: int) -> Tensor:
    """[B, C, H, W] -> [B, C, size * size, H * W], zero outside the map."""
    size = int(size)  # Tracing makes tensors of shapes.
    return F.unfold(maps, size, padding=size // 2).unflatten(1, (maps.shape[1], -1))


def capture_primitives(query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
    directions, gates, size, _ = bias.shape
    centres = query.flatten(2)[:, None, :, None]
    distances = _windows(key, size)[:, None] + bias.flatten(2)[..., None] - centres
    gate = torch.sigmoid(-(distances**2))  # [B, D, G, offsets, pixels]
    values = _windows(value, size).unflatten(1, (gates, -1))  # [B, G, C / G, offsets, pixels]
    out = (gate[:, :, :, None] * values[:, None]).sum(4) / size**2
    return out.reshape(value.shape[0], directions, *value.shape[1:])


def dependence(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    kernel_size: int | None = 7,
    two_way: bool = True,
    sharpness: float = 1.0,
) -> Tensor:
    # A window this wide holds the whole map from every pixel.
    size = kernel_size or 2 * max(value.shape[2:]) - 1
    queries, keys, values, inside = (
        _windows(maps, size).permute(0, 3, 2, 1)  # [B, pixels, positions, channels]
        for maps in (query, key, value, torch.ones_like(value[:, :1]))
    )
    weights = (queries @ keys.mT).masked_fill(inside.mT == 0, -torch.inf).softmax(3)
    if two_way:
        weights = torch.sigmoid(sharpness * (weights - weights.mT))
    out = ((weights * inside) @ values).sum(2) / inside.sum(2)
    return out.mT.reshape(value.shape)


def box_counting_dimension(
    stack: Tensor,
    window: int = 7,
    scales: Sequence[int] = (1, 2, 3, 4),
    eps: float = 1e-6,
    integer: bool = False,
) -> Tensor:
    _, channels, depth, height, width = stack.shape
    padded = F.pad(stack.flatten(1, 2), [window // 2] * 4, mode="replicate")
    windows = F.unfold(padded, window).unflatten(1, (channels, depth, window, window))
    windows = windows.permute(0, 1, 5, 3, 4, 2)  # [B, Z, pixels, rows, columns, T]

    def extremes(cell: Tensor) -> tuple[Tensor, Tensor]:
        return cell.flatten(3).max(3).values, cell.flatten(3).min(3).values

    def ceil(x: Tensor) -> Tensor:
        return x.ceil().detach() + (x - x.detach())

    if integer:
        top, floor = extremes(windows)
    counts = []
    for s in scales:
        boxes = []
        for cell in (cell for row in windows.split(s, 3) for cell in row.split(s, 4)):
            high, low = extremes(cell)
            if integer:
                box = s * (top - floor + eps) / window
                boxes.append(ceil((high - floor) / box) - ceil((low - floor) / box) + 1)
            else:
                boxes.append((high - low + eps) / s)
        counts.append(torch.stack(boxes).sum(0))
    x, y = -torch.tensor(scales).to(stack).log(), torch.stack(counts, 3).log()
    x = x - x.mean()
    return ((y * x).sum(3) / (x * x).sum()).unflatten(2, (height, width))


def upsampled_cross_entropy(
    logits: Tensor,
    target: Tensor,
    class_weight: Tensor | None = None,
    ignore_index: int = 255,
    align_corners: bool = False,
) -> tuple[Tensor, Tensor]:
    full = F.interpolate(logits, target.shape[1:], mode="bilinear", align_corners=align_corners)
    weight = None if class_weight is None else class_weight.to(full)
    loss = F.cross_entropy(full, target.long(), weight, ignore_index=ignore_index, reduction="sum")
    return loss, ((full.argmax(1) == target) & (target != ignore_index)).sum()


def gated_upsample(
    query: Tensor, key: Tensor, value: Tensor, bias: Tensor, correction: Tensor | None = None
) -> Tensor:
    factor, _, size, _ = bias.shape
    height, width = value.shape[2:]

    def around_each_pixel(maps: Tensor) -> Tensor:
        windows = F.unfold(F.pad(maps, [size // 2] * 4, mode="replicate"), size)
        windows = F.interpolate(windows.unflatten(2, (height, width)), scale_factor=factor)
        return windows.unflatten(1, (maps.shape[1], -1))  # [B, C, neighbours, H, W]

    def at_each_pixel(table: Tensor) -> Tensor:
        return table.flatten(2).permute(2, 0, 1).repeat(1, height, width)

    distances = ((around_each_pixel(key) - query[:, :, None]) ** 2).sum(1)
    weights = (at_each_pixel(bias) - distances).softmax(1)
    if correction is not None:
        weights = weights + at_each_pixel(correction)
    return (weights[:, None] * around_each_pixel(value)).sum(2)
