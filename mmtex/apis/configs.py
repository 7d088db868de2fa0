"""Reading configs, and making the shipped ones known to mmpretrain."""

from functools import cache

from mmtex import stack
from mmtex.config.loading import load_config, shipped_configs
from mmtex.config.reader import shipped_folder

__all__ = ["load_config", "register_models", "shipped_configs"]


@cache
def register_models() -> None:
    """Let ``mmpretrain.get_model`` and ``list_models`` know every shipped config by its name."""
    stack.require("mmpretrain")
    from mmpretrain.apis import ModelHub

    ModelHub.register_model_index(shipped_folder() / "model-index.yml", shipped_folder())
