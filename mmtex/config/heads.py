"""Giving a model's heads the number of classes that the data has."""

from collections.abc import Iterator, Sequence
from typing import Any

from mmtex.errors import UserError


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


def heads_of(model: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    model = model.get("module", model)  # Inside a wrapper for test-time augmentation.
    for name in ("decode_head", "auxiliary_head", "head"):
        heads = model.get(name) or []
        if isinstance(heads, dict):
            yield f"model.{name}", heads
        else:
            yield from ((f"model.{name}.{index}", head) for index, head in enumerate(heads))
