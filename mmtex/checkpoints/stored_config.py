"""Reading the config in a checkpoint as data. mmengine would run it."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mmengine.config import Config

from mmtex.errors import UserError

_SCOPES = ("mmtex", "mmseg", "mmpretrain")
# mmengine imports and calls any other dotted name.
_REGISTERED = re.compile(rf"[\w/]+|({'|'.join(_SCOPES)})\.[A-Z]\w*")


def stored_config(checkpoint: dict[str, Any], source: Path) -> Config:
    if not isinstance(text := checkpoint["meta"].get("cfg"), str):
        raise UserError(
            f"{source} holds weights but no config. Use a checkpoint that training wrote."
        )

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
    content.pop("custom_imports", None)
    for key, name in [("_scope_", content.get("default_scope")), *_names(content)]:
        if not (name in _SCOPES if key == "_scope_" else _REGISTERED.fullmatch(str(name))):
            raise UserError(
                f"The config in {source} names {name}, which is no part of mmtex, mmseg or "
                "mmpretrain. If you trust it, `mmtex test` and `mmtex train` take the config file "
                "in its work folder."
            )
    return Config(content)


def _names(node: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(node, dict):
        yield from ((key, node[key]) for key in ("type", "backbone_type", "_scope_") if key in node)
    for child in (
        node.values() if isinstance(node, dict) else node if isinstance(node, list | tuple) else ()
    ):
        yield from _names(child)
