from .hooks.checkpoint import CheckpointHook as CheckpointHook
from .hooks.mask_output import MaskOutputHook as MaskOutputHook
from .hooks.overlay import OverlayHook as OverlayHook
from .precision import BFloat16OptimWrapper as BFloat16OptimWrapper
from .runner import Runner as Runner
