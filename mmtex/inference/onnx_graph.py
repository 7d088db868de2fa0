"""A stored model as an ONNX graph."""

import io
import warnings
from collections.abc import Sequence
from contextlib import redirect_stdout
from textwrap import shorten
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmtex.errors import UserError
from mmtex.inference.onnx_metadata import onnx_metadata
from mmtex.inference.stored_model import StoredModel
from mmtex.ops import use_backend
from mmtex.progress import quiet_loggers


def checked_graph(stored: StoredModel, size: Sequence[int] | None) -> bytes:
    """The content of an ONNX file, if it gives PyTorch's output.

    With no size, a classifier takes that of its test images, and a segmenter any.
    """
    if size is not None:
        return _checked(stored, size)
    if not stored.segments:
        return _checked(
            stored, stored.prepare(np.zeros((512, 512, 3), np.uint8))["inputs"].shape[1:]
        )
    try:
        return _checked(stored, None)
    except Exception as error:  # The exporter and the runtime each have many of their own.
        size = stored.module.data_preprocessor.size or (512, 512)
        warnings.warn(
            f"torch {torch.__version__} cannot export this model for every size, so the graph "
            f"takes {size[0]} x {size[1]} alone. The cause: {shorten(str(error), 200)}",
            stacklevel=2,
        )
    return _checked(stored, size)


def _checked(stored: StoredModel, size: Sequence[int] | None) -> bytes:
    import onnx

    network, generator = Deployed(stored).eval(), torch.Generator().manual_seed(0)
    # No check uses the batch that was traced, nor its size if that is free.
    shapes: list[tuple[int, ...]] = [(2, 201, 266), (1, 333, 190), (3, 70, 97)]
    if size is not None:
        shapes = [(2, *size), (3 if size[0] * size[1] < 400**2 else 1, *size)]
    traced, *tried = (torch.rand(n, 3, *sides, generator=generator) * 255 for n, *sides in shapes)
    graph = _traced(network, traced, "logits" if stored.segments else "scores", size is None)
    onnx.helper.set_model_props(graph, onnx_metadata(stored, size))
    content = graph.SerializeToString()
    _require_same_output(content, network, tried)
    return content


class Deployed(nn.Module):
    """RGB pixels -> a classifier's probabilities, or a segmenter's logits at the input's size."""

    gain: Tensor
    offset: Tensor

    def __init__(self, stored: StoredModel) -> None:
        super().__init__()
        self.model, self.segments = stored.module, stored.segments
        padding = getattr(self.model.data_preprocessor, "test_cfg", None) or {}
        self.size_divisor = padding.get("size_divisor")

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
        inputs = (image.flip(1) if self.wants_bgr else image) * self.gain + self.offset
        if not self.segments:
            return self.model(inputs).softmax(1)
        height, width = image.shape[2:]
        if divisor := self.size_divisor:
            extra = [(side + divisor - 1) // divisor * divisor - side for side in (width, height)]
            inputs = F.pad(
                inputs, (0, extra[0], 0, extra[1]), value=self.model.data_preprocessor.pad_val
            )
        out = self.model(inputs)
        logits = F.interpolate(
            out[0] if isinstance(out, tuple) else out,
            inputs.shape[2:],
            mode="bilinear",
            align_corners=self.model.align_corners,
        )
        return logits[:, :, :height, :width] if divisor else logits


def _traced(network: nn.Module, images: Tensor, output: str, any_size: bool) -> Any:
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
            free = {0: torch.export.Dim("batch")}
            if any_size:
                free |= dict.fromkeys((2, 3), torch.export.Dim.DYNAMIC)
            program = torch.onnx.export(
                network, (images,), dynamic_shapes=(free,), opset_version=18, **names
            )
            return program.model_proto  # type: ignore[union-attr]
        torch.onnx.register_custom_op_symbolic(  # The older exporter lacks it.
            "aten::mT", lambda graph, x: graph.op("Einsum", x, equation_s="...ij->...ji"), 16
        )
        # From opset 17 on it writes an invalid node for a layer norm without weights.
        file: Any = io.BytesIO()
        named = {0: "batch"} | ({2: "height", 3: "width"} if any_size else {})
        axes = dict.fromkeys(("image", output), named)
        try:
            torch.onnx.export(
                network, (images,), file, dynamic_axes=axes, opset_version=16, **names
            )
        finally:
            torch.onnx.unregister_custom_op_symbolic("aten::mT", 16)
        return onnx.load_from_string(file.getvalue())


def _require_same_output(content: bytes, network: nn.Module, batches: Sequence[Tensor]) -> None:
    import onnxruntime

    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    for batch in batches:
        with torch.no_grad():
            expected = network(batch).numpy()
        gap = np.abs(session.run(None, {"image": batch.numpy()})[0] - expected).max()
        if not gap <= 2e-4 * np.abs(expected).max():
            raise UserError(
                f"ONNX Runtime's output differs from PyTorch's by {gap:.3g}. Nothing was written."
            )
