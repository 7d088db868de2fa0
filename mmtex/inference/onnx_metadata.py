"""The recipe by which an ONNX file gives what ``predict`` does. docs/deploying.md follows it."""

import json
from collections.abc import Sequence
from typing import Any

from mmtex import __version__
from mmtex.checkpoints.unpickling import plain
from mmtex.inference.segmenting import window_rule
from mmtex.inference.stored_model import StoredModel
from mmtex.ops.windows import Cut


def onnx_metadata(stored: StoredModel, size: Sequence[int] | None) -> dict[str, str]:
    steps = [
        step
        | {key: getattr(built, key) for key in ("backend", "interpolation") if hasattr(built, key)}
        for step, built in zip(plain(stored.steps), stored.pipeline.transforms, strict=True)
        if "Pack" not in step["type"]
    ]
    preprocessing = dict[str, Any](steps=steps, size=size, channels="RGB", range=[0, 255])
    if any(stored.scaling):
        preprocessing["before"] = stored.scaling._asdict()
    facts = {
        "task": "segmentation" if stored.segments else "classification",
        "labels": json.dumps(stored.classes),
        "preprocessing": json.dumps({**preprocessing, "normalisation": "inside the graph"}),
        "mmtex_version": __version__,
    }
    if stored.segments:
        facts["palette"] = json.dumps(stored.colours)
        facts["postprocessing"] = json.dumps(_postprocessing(stored, size))
    return facts


def _postprocessing(stored: StoredModel, size: Sequence[int] | None) -> dict[str, Any]:
    network = stored.module
    cuts, most_pixels = window_rule(stored) if size is None else (list(map(Cut.exactly, size)), 0)
    recipe: dict[str, Any] = {
        "windows": {"above_pixels": most_pixels, "axes": [cut._asdict() for cut in cuts]}
    }
    if (network.test_cfg or {}).get("mode") == "slide":
        recipe["slide"] = {key: network.test_cfg[key] for key in ("crop_size", "stride")}
    recipe["resize"] = {"mode": "bilinear", "align_corners": network.align_corners}
    if network.out_channels == 1:
        return recipe | {"label": "sigmoid > threshold", "threshold": network.decode_head.threshold}
    return recipe | {"label": "argmax"}
