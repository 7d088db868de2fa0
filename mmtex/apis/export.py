"""Exporting a trained model to ONNX."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from mmtex.atomic import replacing
from mmtex.errors import UserError
from mmtex.inference.onnx_graph import checked_graph
from mmtex.inference.stored_model import load_model
from mmtex.outputs import require_writable


def export(
    model: str | Path,
    out: str | Path,
    *,
    size: Sequence[int] | None = None,
    overwrite: bool = False,
) -> Path:
    """Write an ONNX file with a dynamic batch, as ``mmtex export`` does.

    Its input is RGB from 0 to 255, as float32 [N, 3, H, W]: the graph normalises it. Nothing is
    written unless ONNX Runtime gives PyTorch's output.

    Args:
        model: A checkpoint, or a work folder for its latest.
        out: The ``.onnx`` file.
        size: H and W. By default a classifier's test size, and any size for a segmenter.
        overwrite: Replace ``out`` if it exists.
    """
    if missing := [name for name in ("onnx", "onnxscript", "onnxruntime") if not find_spec(name)]:
        raise UserError(f"Exporting needs more packages:\n  pip install {' '.join(missing)}")

    out = Path(out).expanduser()
    if out.suffix != ".onnx":
        raise UserError(f"--out {out} must end in .onnx.")
    require_writable(out, overwrite, [model])
    stored = load_model(model, "cpu")
    if size is not None and (len(size) != 2 or min(size) < 1):
        raise UserError(f"--size takes a height and a width in pixels, but got {size}.")
    content = checked_graph(stored, size)
    with replacing(out) as partial:
        partial.write_bytes(content)
    return out
