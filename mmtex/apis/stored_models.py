"""Opening a trained model from its checkpoint alone."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.config import Config
from mmengine.dataset import Compose, pseudo_collate
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import MODELS, DefaultScope

from mmtex import stack
from mmtex.engine.checkpoint_files import read_checkpoint
from mmtex.engine.classes import class_names
from mmtex.engine.weight_sources import locate
from mmtex.engine.weights import load_exactly
from mmtex.errors import UserError

_SCOPES = ("mmtex", "mmseg", "mmpretrain")
# mmengine imports and calls any other dotted name.
_REGISTERED = re.compile(rf"[\w/]+|({'|'.join(_SCOPES)})\.[A-Z]\w*")
_READERS = ("LoadImageFromFile", "LoadAnnotations")


@dataclass
class StoredModel:
    """A trained model in evaluation mode, with all that prediction needs.

    Attributes:
        module: The network, with its ``data_preprocessor``.
        config: What it was trained with.
        classes: Their names, by label.
        palette: A segmenter's colour for each.
        checkpoint: The file that it came from.
    """

    module: Any
    config: Config
    classes: list[str]
    palette: list[list[int]] | None
    checkpoint: Path

    def __post_init__(self) -> None:
        dataset = (self.config.get("test_dataloader") or self.config.val_dataloader).dataset
        steps = dataset.get("pipeline") or dataset.dataset.pipeline
        self.steps = [step for step in steps if not step["type"].endswith(_READERS)]
        with DefaultScope.overwrite_default_scope(self.config.default_scope):
            self._pipeline = Compose(self.steps)

    @property
    def segments(self) -> bool:
        return hasattr(self.module, "decode_head")

    def prepare(self, image: np.ndarray) -> dict[str, Any]:
        """RGB pixels -> a sample, resized and cropped as in testing."""
        shapes = dict.fromkeys(("img_shape", "ori_shape"), image.shape[:2])
        return self._pipeline({"img": np.ascontiguousarray(image[..., ::-1]), **shapes})

    def batch(self, samples: list[dict[str, Any]]) -> dict[str, Any]:
        """Samples -> normalised ``inputs`` and their ``data_samples``, on the model's device."""
        return self.module.data_preprocessor(pseudo_collate(samples))


def load_model(model: str | Path, device: str | None = None) -> StoredModel:
    """Open a checkpoint, or a work folder's latest. Its config is read as data and is never run.

    Args:
        model: A file, a work folder or a URL.
        device: By default a GPU, if there is one.
    """
    if not (path := locate(model)).is_file():
        raise UserError(f"{model} is neither a checkpoint nor a folder that holds one.")
    checkpoint = read_checkpoint(path)
    meta = checkpoint["meta"]
    if not isinstance(meta.get("cfg"), str):
        raise UserError(
            f"{path} holds weights but no config. Use a checkpoint that training wrote."
        )
    cfg = _parse_config(meta["cfg"], path)
    stack.require(cfg.default_scope)
    cfg.model.setdefault("data_preprocessor", cfg.get("data_preprocessor"))
    with DefaultScope.overwrite_default_scope(cfg.default_scope):
        module = revert_sync_batchnorm(MODELS.build(cfg.model))
    load_exactly(module, checkpoint["state_dict"], str(path))
    module.to(device or ("cuda" if torch.cuda.is_available() else "cpu")).eval()
    about = meta.get("dataset_meta") or {}
    return StoredModel(module, cfg, class_names(about), about.get("palette"), path)


def _parse_config(text: str, source: Path) -> Config:
    def value(node: ast.expr) -> Any:
        match node:
            case ast.Call(func=ast.Name(id="dict"), args=args, keywords=keywords):
                return dict(*map(value, args), **{str(k.arg): value(k.value) for k in keywords})
            case ast.Dict(keys=keys, values=values):
                return {value(k): value(v) for k, v in zip(keys, values, strict=True) if k}
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return (list if isinstance(node, ast.List) else tuple)(map(value, items))
            case ast.Name(id="inf"):
                return float("inf")
        return ast.literal_eval(node)

    try:
        statements: list[Any] = ast.parse(text).body
        content = {line.targets[0].id: value(line.value) for line in statements}
    except (SyntaxError, ValueError, TypeError, AttributeError) as error:
        raise UserError(
            f"The config in {source} is not plain data, so it is not opened."
        ) from error
    used = [
        content.get(key)
        for key in ("model", "data_preprocessor", "val_dataloader", "test_dataloader")
    ]
    for key, name in [("_scope_", content.get("default_scope")), *_names(used)]:
        if not (name in _SCOPES if key == "_scope_" else _REGISTERED.fullmatch(str(name))):
            raise UserError(
                f"The config in {source} names {name}, which is no part of mmtex, mmseg or "
                "mmpretrain. If you trust it, use `mmtex test` with its config file."
            )
    return Config(content)


def _names(node: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(node, dict):
        yield from ((key, node[key]) for key in ("type", "_scope_") if key in node)
    for child in (
        node.values() if isinstance(node, dict) else node if isinstance(node, list | tuple) else ()
    ):
        yield from _names(child)
