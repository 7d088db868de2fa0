"""Measuring what a trained classifier's CLASS or DSR contributes, on unseen images."""

from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn

from mmtex import layers
from mmtex.apis import load_model
from mmtex.config.datasets import build_dataset

Readings = Iterator[tuple[str, float]]


def probe(run: Path) -> dict[str, float]:
    stored = load_model(run)
    model, dataset = stored.module, build_dataset(stored.config, "test")
    batch = stored.batch([dataset[index] for index in range(len(dataset))])
    calls = {}
    for part in (*model.neck.modules(), model.head.fc):
        part.register_forward_hook(lambda part, x, y: calls.update({part: (x[0], y)}))
    model(**batch, mode="loss")["loss"].backward()
    kinds = {type(part): part for part in model.neck.modules()}
    module = kinds.get(layers.DSR) or kinds[layers.CLASS]
    gradients = _gradient(module) / _gradient(model.backbone.net.layer4)
    readings = {"gradient, as % of the last stage's": 100 * gradients}
    with torch.no_grad():
        if histogram := kinds.get(layers.SoftHistogram):
            readings.update(_histograms(histogram, calls[histogram][1]))
        if block := kinds.get(layers.DSR):
            readings.update(_gates(block.pcm, calls[block.pcm][0]))
            readings.update(_attention(block.dlm, *calls[block.dlm]))
        logits = calls[model.head.fc][1]
        # What the logits lose when the module answers every image with its mean.
        if histogram:
            histogram.register_forward_hook(lambda _, x, y: y.mean(0).expand_as(y))
        else:
            block.expand.register_forward_hook(lambda _, x, y: y.mean(0).expand_as(y))
        without = model(batch["inputs"], mode="tensor")
    readings["% of the logits"] = _share(logits - without, logits - logits.mean(0))
    readings["% of labels changed"] = _percent(logits.argmax(1) != without.argmax(1))
    return readings


def _histograms(histogram: layers.SoftHistogram, vectors: Tensor) -> Readings:
    whole = vectors.unflatten(1, (*histogram.centres.shape, -1))[..., 0].mean(0)
    yield "bins in use, of 8", torch.special.entr(whole).sum(1).exp().mean().item()
    yield "a bin's deviation over images", vectors.std(0).mean().item()


def _gates(pcm: layers.PrimitiveCapturing, x: Tensor) -> Readings:
    size = pcm.maps.shape[-1]
    keys = nn.functional.unfold(pcm.key(x), size, padding=size // 2).unflatten(1, (-1, size**2))
    gaps = (keys - pcm.query(x).flatten(2)[:, :, None])[:, None]
    gates = torch.sigmoid(-((gaps + pcm.embed(pcm.maps).flatten(2)[..., None]) ** 2))
    inside = nn.functional.unfold(torch.ones_like(x[:1, :1]), size, padding=size // 2)[0] > 0
    gates = gates[..., inside]
    # A gate lies between 0 and 1/2.
    yield "% of gates shut", _percent(gates < 0.05)
    yield "% of gates wide open", _percent(gates > 0.45)


def _attention(dlm: layers.DependenceLearning, x: Tensor, out: Tensor) -> Readings:
    with dlm.query.register_forward_hook(lambda _, x, y: torch.zeros_like(y)):
        uniform = dlm.forward(x)
    yield "attention, as % of the DLM", _share(out - uniform, out)


def _gradient(part: nn.Module) -> float:
    """Its norm for each unit of the weights' norm."""
    weights = [x for x in part.parameters() if x.ndim == 4]
    norm = nn.utils.get_total_norm
    return (norm([x.grad for x in weights]) / norm(weights)).item()


def _share(part: Tensor, whole: Tensor) -> float:
    return 100 * (part.norm() / whole.norm()).item()


def _percent(found: Tensor) -> float:
    return 100 * found.float().mean().item()
