"""Keeping the classes the same in the data and in a checkpoint."""

from collections.abc import Sequence
from typing import Any

from mmtex.errors import UserError


def class_names(metainfo: dict[str, Any] | None) -> list[str]:
    return [str(name) for name in (metainfo or {}).get("classes") or ()]


def require_same_classes(expected: Sequence[str], found: Sequence[str], a: str, b: str) -> None:
    """Refuse two class lists, called ``a`` and ``b``, in which one label means different things."""
    if not expected or not found or list(expected) == list(found):
        return
    pairs = zip([*expected, None], [*found, None], strict=False)
    label, (left, right) = next(item for item in enumerate(pairs) if item[1][0] != item[1][1])
    raise UserError(
        f"{a} has {len(expected)} classes and {b} has {len(found)}, and they differ at label "
        f"{label}: {left!r} against {right!r}. Give both the same classes, in the same order."
    )
