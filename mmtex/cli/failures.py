"""Turning an exception into one short message."""

from mmtex.errors import UserError

_OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "DefaultCPUAllocator")
_ADVICE = {
    "Expected more than 1 value per channel": (
        "Batch norm after a pooling cannot train on one image. Use --batch-size 2 or more."
    ),
    "shared memory": (
        "The data workers ran out of shared memory. Enlarge /dev/shm (docker run --shm-size 8g), "
        "or lower train_dataloader.num_workers with --cfg-options."
    ),
    "No space left on device": (
        "The disk is full. Saved checkpoints are intact: make room, then continue with --resume."
    ),
}


def explain(error: Exception) -> str:
    text = str(error).strip()
    if "in DataLoader worker process" in text:  # The worker's traceback arrives as the message.
        text = text.rpartition(f"{type(error).__name__}: ")[2]
    if isinstance(error, UserError):
        return text
    if isinstance(error, MemoryError) or any(sign in text for sign in _OUT_OF_MEMORY):
        return (
            "Out of memory. Lower --batch-size (the recipe adapts to it) or the crop size, add "
            "--amp, or trade time for memory with --cfg-options model.backbone.with_cp=True."
        )
    for sign, advice in _ADVICE.items():
        if sign in text:
            return advice
    return f"{type(error).__name__}: {text}\nAdd --traceback to see where this came from."
