"""What the commands do, as Python functions."""

import lazy_loader

from mmtex.stack import require

# The names are listed in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

require("mmengine", "mmcv")
