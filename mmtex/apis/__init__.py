"""What the commands do, as Python functions."""

import sys
from types import ModuleType

import lazy_loader

from mmtex.stack import require

# The names are listed in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


class _Package(ModuleType):
    """Keeps ``mmtex.apis.train`` the function. Importing ``train.py`` would make it the module."""

    def __setattr__(self, name: str, value: object) -> None:
        if name in __all__ and isinstance(value, ModuleType):
            value = getattr(value, name)
        super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
require("mmengine", "mmcv")
