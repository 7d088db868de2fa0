"""Keeping a trained neck's weights when a new neck is listed beside it.

``neck=[DSRNeck, FPN]`` builds a Sequential, which turns FPN's keys from ``neck.x`` into
``neck.1.x``. mmengine would load an earlier checkpoint with a warning and leave FPN untrained.
Only the Sequential sees those keys, and upstream builds it, so it gets a load hook as soon as
torch reports that it has adopted one of our necks. torch is asked for such reports only from when
a neck is built until it has a parent.
"""

import weakref
from collections import defaultdict
from typing import Any

from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn.modules.module import (
    _global_module_registration_hooks,
    register_module_module_registration_hook,
)
from torch.utils.hooks import RemovableHandle


class InsertedNeck(BaseModule):
    """A neck that is the identity when new, and so can be inserted into a trained model.

    Args:
        init_cfg: As for any mmengine module.
    """

    identity_when_new = True

    def __init__(self, init_cfg: dict[str, Any] | None = None) -> None:
        super().__init__(init_cfg)
        _adoptions.expect(self)


class _AdoptionWatch:
    def __init__(self) -> None:
        self._orphans: set[int] = set()
        self._handle: RemovableHandle | None = None

    def expect(self, neck: InsertedNeck) -> None:
        self._orphans.add(id(neck))
        weakref.finalize(neck, self._forget, id(neck))
        self._handle = self._handle or register_module_module_registration_hook(self._note)

    def _note(self, parent: nn.Module, name: str, child: nn.Module | None) -> None:
        if id(child) in self._orphans and isinstance(parent, nn.Sequential):
            parent._register_load_state_dict_pre_hook(_renumber_necks, with_module=True)
        self._forget(id(child))

    def _forget(self, neck: int) -> None:
        self._orphans.discard(neck)
        # torch may be looping over its hooks, and only a lone one can be removed meanwhile.
        if self._handle and not self._orphans and len(_global_module_registration_hooks) == 1:
            self._handle.remove()
            self._handle = None


_adoptions = _AdoptionWatch()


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
