"""A stored model as an ONNX graph."""

import io
import json
import warnings
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmtex import __version__
from mmtex.checkpoints.unpickling import plain
from mmtex.errors import UserError
from mmtex.inference.stored_model import StoredModel
from mmtex.ops import use_backend
from mmtex.progress import quiet_loggers


def checked_graph(stored: StoredModel, size: Sequence[int]) -> bytes:
    """The content of an ONNX file for images of this size, if it gives PyTorch's output."""
    import onnx

    network = Deployed(stored).eval()
    images = torch.rand(3, 3, *size, generator=torch.Generator().manual_seed(0)) * 255
    graph = _traced(network, images[:2], "logits" if stored.segments else "scores")
    onnx.helper.set_model_props(graph, _metadata(stored, size))
    content = graph.SerializeToString()
    _require_same_output(content, network, images)
    return content


class Deployed(nn.Module):
    """RGB pixels -> a classifier's probabilities, or a segmenter's logits at the input's size."""

    gain: Tensor
    offset: Tensor

    def __init__(self, stored: StoredModel) -> None:
        super().__init__()
        self.model, self.segments = stored.module, stored.segments

        def normalised(*bgr: float) -> Tensor:
            image = torch.tensor(bgr).view(3, 1, 1).expand(3, 32, 32)
            sample = stored.prepare(np.zeros((32, 32, 3), np.uint8)) | {"inputs": image}
            return stored.batch([sample])["inputs"][0, :, 0, 0]

        # Three colours reveal any preprocessor's channel order, gains and offsets.
        black, blue, white = normalised(0, 0, 0), normalised(255, 0, 0), normalised(255, 255, 255)
        self.wants_bgr = bool(blue[0] != black[0])
        self.register_buffer("gain", ((white - black) / 255).view(3, 1, 1))
        self.register_buffer("offset", black.view(3, 1, 1).clone())

    def forward(self, image: Tensor) -> Tensor:
        out = self.model((image.flip(1) if self.wants_bgr else image) * self.gain + self.offset)
        if not self.segments:
            return out.softmax(1)
        logits = out[0] if isinstance(out, tuple) else out
        return F.interpolate(
            logits, image.shape[2:], mode="bilinear", align_corners=self.model.align_corners
        )


def usual_size(stored: StoredModel) -> Sequence[int]:
    if stored.segments:
        return stored.module.data_preprocessor.size or (512, 512)
    return stored.prepare(np.zeros((512, 512, 3), np.uint8))["inputs"].shape[1:]


def _traced(network: nn.Module, images: Tensor, output: str) -> Any:
    import onnx

    names: dict[str, Any] = {"input_names": ["image"], "output_names": [output]}
    # ONNX has none of the ops, so the graph holds their literal forms.
    with (
        use_backend("literal"),
        quiet_loggers("torch.onnx", "onnxscript", "onnx_ir"),
        torch.no_grad(),
        warnings.catch_warnings(),
        redirect_stdout(io.StringIO()),
    ):
        warnings.simplefilter("ignore")
        if torch.__version__ >= "2.9":
            batch = ({0: torch.export.Dim("batch")},)
            program = torch.onnx.export(
                network, (images,), dynamic_shapes=batch, opset_version=18, **names
            )
            return program.model_proto  # type: ignore[union-attr]
        torch.onnx.register_custom_op_symbolic(  # The older exporter lacks it.
            "aten::mT", lambda graph, x: graph.op("Einsum", x, equation_s="...ij->...ji"), 16
        )
        # From opset 17 on it writes an invalid node for a layer norm without weights.
        file: Any = io.BytesIO()
        axes = {name: {0: "batch"} for name in ("image", output)}
        try:
            torch.onnx.export(
                network, (images,), file, dynamic_axes=axes, opset_version=16, **names
            )
        finally:
            torch.onnx.unregister_custom_op_symbolic("aten::mT", 16)
        return onnx.load_from_string(file.getvalue())


def _metadata(stored: StoredModel, size: Sequence[int]) -> dict[str, str]:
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
    return facts | ({"palette": json.dumps(stored.colours)} if stored.segments else {})


def _require_same_output(content: bytes, network: nn.Module, images: Tensor) -> None:
    import onnxruntime

    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    batch = images if images[0].numel() < 3 * 400**2 else images[:1]  # Not the traced batch of 2.
    with torch.no_grad():
        expected = network(batch).numpy()
    gap = np.abs(session.run(None, {"image": batch.numpy()})[0] - expected).max()
    if not gap <= 2e-4 * np.abs(expected).max():
        raise UserError(
            f"ONNX Runtime's output differs from PyTorch's by {gap:.3g}, so nothing was written."
        )
