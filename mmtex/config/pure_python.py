"""Turning mmengine's pure-Python kind of config into plain data, which a checkpoint can hold."""

import inspect
from typing import Any

from mmengine.config import Config

from mmtex.checkpoints.registered_names import import_toolbox, registered_name, toolbox_of


def is_pure_python(path: object) -> bool:
    return str(path).endswith(".py") and Config._is_lazy_import(str(path))


def as_plain_data(cfg: Config) -> Config:
    """The same config with names in place of its classes, and without its imports."""
    content = {key: cfg[key] for key in cfg.to_dict()}
    scope = content.get("default_scope") or toolbox_of(content.get("model"))
    if scope in ("mmseg", "mmpretrain"):
        import_toolbox(scope)
        content["default_scope"] = scope

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(plain, value))
        if inspect.isclass(value) or inspect.isroutine(value):
            return registered_name(value, scope) or f"{value.__module__}.{value.__name__}"
        return value

    return Config(plain(content), cfg_text=cfg.text, filename=cfg.filename)
