"""Keeping the number and names of the classes the same in the data, the heads and a checkpoint."""

from collections.abc import Iterator, Sequence
from typing import Any

from mmtex.errors import UserError


def class_names(metainfo: dict[str, Any] | None) -> list[str]:
    return [str(name) for name in (metainfo or {}).get("classes") or ()]


def fit_heads(model: dict[str, Any], classes: Sequence[str]) -> None:
    """Fill in each head's ``num_classes=None`` from the data, and check the ones that are given."""
    for key, head in heads_of(model):
        if "num_classes" not in head or not classes:
            continue
        if head["num_classes"] is None:
            head["num_classes"] = len(classes)
        elif head["num_classes"] != len(classes):
            raise UserError(
                f"{key}.num_classes is {head['num_classes']}, but the data has {len(classes)} "
                f"classes. Set it to {len(classes)}, or to None to take it from the data."
            )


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


def heads_of(model: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    model = model.get("module", model)  # Inside a wrapper for test-time augmentation.
    for name in ("decode_head", "auxiliary_head", "head"):
        heads = model.get(name) or []
        if isinstance(heads, dict):
            yield f"model.{name}", heads
        else:
            yield from ((f"model.{name}.{index}", head) for index, head in enumerate(heads))
