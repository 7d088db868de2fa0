"""Making the shipped models known to mmpretrain."""

from functools import cache

from mmtex import stack
from mmtex.apis.configs import shipped_folder


@cache
def register_models() -> None:
    """Let ``mmpretrain.get_model`` and ``list_models`` know every shipped config by its name."""
    stack.require("mmpretrain")
    from mmpretrain.apis import ModelHub

    ModelHub.register_model_index(shipped_folder() / "model-index.yml", shipped_folder())
