"""Reading the config in a checkpoint as data. mmengine would run it."""

import ast
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mmengine.config import Config

from mmtex.checkpoints import format1
from mmtex.checkpoints.registered_names import name_for_path, toolbox_of
from mmtex.errors import UserError

_SCOPES = ("mmtex", "mmseg", "mmpretrain")
# mmengine imports and calls any other dotted name.
_REGISTERED = re.compile(rf"[\w/]+|(mmengine|{'|'.join(_SCOPES)})\.[A-Z]\w*")


def parse_config(
    text: str, format_version: int | None, source: str, directories: Sequence[Path]
) -> Config:
    """
    Args:
        text: The config as mmengine prints it.
        format_version: That of its checkpoint.
        source: What to call that in an error.
        directories: Where a relative ``data_root`` may start, the likeliest first.
    """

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
    if content.get("default_scope") is None and (scope := toolbox_of(content.get("model"))):
        content["default_scope"] = scope  # A pure-Python config, which holds import paths.
        for section in _sections(content):
            if "." in str(section.get("type")):
                section["type"] = name_for_path(str(section["type"]), scope) or section["type"]
    for key, name in [("_scope_", content.get("default_scope")), *_names(content)]:
        if not (name in _SCOPES if key == "_scope_" else _REGISTERED.fullmatch(str(name))):
            raise UserError(
                f"The config in {source} names {name}, which is no part of mmtex, mmseg or "
                "mmpretrain. If you trust it, `mmtex test` and `mmtex train` take the config file "
                "in its work folder."
            )
    for section in _sections(content):
        if format_version == 1:
            format1.upgrade_section(section)
        if isinstance(section.get("data_root"), str):
            section["data_root"] = _found_root(section["data_root"], directories)
    return Config(content)


def _found_root(root: str, directories: Sequence[Path]) -> str:
    found = next((start / root for start in directories if (start / root).is_dir()), None)
    if found is None or (Path(root).is_dir() and found.samefile(root)):
        return root
    return str(found)


def _names(content: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for section in _sections(content):
        for key in section.keys() & {"type", "backbone_type", "_scope_"}:
            yield key, section[key]


def _sections(node: Any) -> Iterator[dict[str, Any]]:
    """Every dictionary in a config, at any depth."""
    if isinstance(node, dict):
        yield node
        node = list(node.values())
    for child in node if isinstance(node, list | tuple) else ():
        yield from _sections(child)
