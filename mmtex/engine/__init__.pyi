from .checkpoint_hook import CheckpointHook as CheckpointHook
from .overlay_hook import OverlayHook as OverlayHook
from .precision import BFloat16OptimWrapper as BFloat16OptimWrapper
from .runner import Runner as Runner
