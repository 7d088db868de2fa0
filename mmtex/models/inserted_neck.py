"""Keeping a trained neck's weights when a new neck is listed beside it.

``neck=[DSRNeck, FPN]`` builds a Sequential, which turns FPN's keys from ``neck.x`` into
``neck.1.x``. mmengine would load an earlier checkpoint with a warning and leave FPN untrained.
Only the Sequential sees those keys, and upstream builds it, so it gets a load hook as soon as
torch reports that it has adopted one of our necks.
"""

from collections import defaultdict
from typing import Any

from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn.modules.module import register_module_module_registration_hook


class InsertedNeck(BaseModule):
    """A neck that is the identity when new, and so can be inserted into a trained model."""

    identity_when_new = True


def _on_adoption(parent: nn.Module, name: str, child: nn.Module | None) -> None:
    if isinstance(child, InsertedNeck) and isinstance(parent, nn.Sequential):
        parent._register_load_state_dict_pre_hook(_renumber_necks, with_module=True)


def _renumber_necks(necks: nn.Sequential, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """Give each stored neck, in order, to the next neck of the list that has its keys."""
    stored: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key in [key for key in state if key.startswith(prefix)]:
        position, _dot, rest = key.removeprefix(prefix).partition(".")
        if position.isdigit():
            stored[position + "."][rest] = state[key]
        else:
            stored[""][key.removeprefix(prefix)] = state[key]

    candidates = iter(necks.named_children())
    moves = {}
    for position in sorted(stored, key=lambda position: (len(position), position)):
        keys = stored[position].keys()
        home = next((name for name, neck in candidates if keys <= neck.state_dict().keys()), None)
        if home is None:  # Not this list's weights: leave the mismatch for the loader to report.
            return
        moves[position] = home + "."
    for position in moves:
        for key in stored[position]:
            del state[prefix + position + key]
    for position, home in moves.items():
        state.update({prefix + home + key: value for key, value in stored[position].items()})


register_module_module_registration_hook(_on_adoption)
