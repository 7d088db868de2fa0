"""From the classes that a pure-Python config names to their names in mmengine's registries."""

import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from mmengine import registry as roots
from mmengine.registry import Registry

from mmtex import stack

TOOLBOXES = ("mmseg", "mmpretrain")
_TRUSTED = (*TOOLBOXES, "mmcv", "mmengine", "mmtex", "torch")
_PARTS = ("models", "datasets", "engine", "evaluation", "visualization")
_OWN_PACKAGES = ("mmtex.models", "mmtex.datasets", "mmtex.engine", "mmtex.evaluation")


def registered_name(item: Any, scope: str | None) -> str | None:
    """The shortest name that means this class or function in a config of that scope, if any."""
    if package := _own_package(item.__module__):
        return _own_name(package, item.__name__)
    for root in _root_registries():
        nearest = root.children.get(scope, root)
        for registry in (nearest, root, *root.children.values()):
            names = [name for name, known in registry.module_dict.items() if known is item]
            if names:
                is_found = (
                    nearest.module_dict.get(names[0]) or root.module_dict.get(names[0])
                ) is item
                return names[0] if is_found else f"{registry.scope}.{names[0]}"
    return None


def name_for_path(path: str, scope: str) -> str | None:
    """The same for a dotted path in a stored config. Nothing that it names is imported."""
    module, _, name = path.rpartition(".")
    if module.partition(".")[0] not in _TRUSTED:
        return None
    if module.startswith("mmtex."):
        package = _own_package(module)
        return _own_name(package, name) if package else None
    import_toolbox(scope)
    item = vars(sys.modules[module]).get(name) if module in sys.modules else None
    return registered_name(item, scope) if callable(item) and hasattr(item, "__name__") else None


def toolbox_of(model: Any) -> str | None:
    """The scope of a model's config. Pure-Python configs set ``default_scope`` to None."""
    if not isinstance(model, dict):
        return None
    return "mmseg" if "decode_head" in model else "mmpretrain" if "head" in model else None


def import_toolbox(scope: str) -> None:
    """Fill its registries."""
    stack.require(scope)
    for part in _PARTS:
        import_module(f"{scope}.{part}")


def _own_package(module: str) -> str | None:
    """The package that holds this module, if it is one of mmtex's that configs can name."""
    package = ".".join(module.split(".")[:2])
    return package if package in _OWN_PACKAGES else None


def _own_name(package: str, name: str) -> str | None:
    return f"mmtex.{name}" if name in import_module(package).__all__ else None


def _root_registries() -> Iterator[Registry]:
    return (item for item in vars(roots).values() if isinstance(item, Registry))
