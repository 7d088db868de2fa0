"""mmtex's branches of mmengine's registries: what ``type="mmtex.X"`` finds in a config.

mmengine imports this module when it first meets the prefix, so configs need no ``custom_imports``.
"""

from importlib import import_module
from typing import Any

from mmengine import registry as root
from mmengine.registry import Registry
from mmengine.runner import CheckpointLoader

from mmtex.checkpoints.sources import SOURCE_PATTERNS, read_pretrained


class _ExportsRegistry(Registry):
    """Serves the public names of one package, and imports each when a config first asks for it.

    A segmenter therefore needs no mmpretrain and a classifier no mmseg, and a failed import
    reaches the user as itself, not as "not in the registry".
    """

    def __init__(self, parent: Registry, package: str) -> None:
        super().__init__(parent.name, parent=parent, scope="mmtex")
        self._package = package

    def get(self, key: str) -> Any:
        name = key.removeprefix("mmtex.")
        package = import_module(self._package)
        if name in package.__all__ and name not in self.module_dict:
            self.register_module(name, module=getattr(package, name))
        return super().get(key)


MODELS = _ExportsRegistry(root.MODELS, "mmtex.models")
DATASETS = _ExportsRegistry(root.DATASETS, "mmtex.datasets")
HOOKS = _ExportsRegistry(root.HOOKS, "mmtex.engine")
METRICS = _ExportsRegistry(root.METRICS, "mmtex.evaluation")
OPTIM_WRAPPERS = _ExportsRegistry(root.OPTIM_WRAPPERS, "mmtex.engine")
RUNNERS = _ExportsRegistry(root.RUNNERS, "mmtex.engine")
TRANSFORMS = _ExportsRegistry(root.TRANSFORMS, "mmtex.datasets")

# What `init_cfg=dict(type="Pretrained", checkpoint=...)` can name besides mmengine's own sources.
# Only mmtex's own two prefixes are routed here, so nobody else's files are read differently.
CheckpointLoader.register_scheme(SOURCE_PATTERNS, read_pretrained, force=True)
