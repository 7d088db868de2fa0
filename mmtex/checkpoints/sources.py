"""Where weights come from: the Hugging Face hub, a URL, one of mmengine's names, or a file."""

import hashlib
from pathlib import Path
from typing import Any

import torch
from mmengine.runner import checkpoint as upstream

from mmtex.checkpoints.checkpoint import Checkpoint, DamagedFile
from mmtex.checkpoints.work_folder import best_checkpoint, latest_checkpoint
from mmtex.errors import UserError

# Put before any source, this routes it from mmengine's loader to `read_pretrained`.
CHECKED = "mmtex://"
SOURCE_PATTERNS = [CHECKED, "hf://"]


def locate(source: str | Path) -> Path:
    """The local file for a source, downloaded if need be. A work folder means its latest file, and
    ``FOLDER/best`` the one that scored best."""
    scheme, is_remote, name = str(source).partition("://")
    if not is_remote:
        path = Path(source).expanduser()
        if path.name == "best" and not path.exists():
            return best_checkpoint(path.parent)
        return (latest_checkpoint(path) or path) if path.is_dir() else path
    try:
        return _from_hub(name) if scheme == "hf" else _from_url(_url(scheme, name))
    except (OSError, ValueError) as error:
        raise UserError(
            f"Could not download {source}: {str(error).strip().splitlines()[0]}\n"
            "Check the name and the network, or fetch the file elsewhere and give its path "
            "(for a backbone, with --backbone-weights FILE)."
        ) from error


def read_source(source: str | Path | Checkpoint) -> Checkpoint:
    """The checkpoint at a source. A download that cannot be read is not kept."""
    if isinstance(source, Checkpoint):
        return source
    is_url = "://" in str(source) and not str(source).startswith("hf://")
    for is_last_try in (False, True):  # The first may find what an earlier download left.
        if not (path := locate(source)).is_file():
            raise UserError(f"{source} is neither a checkpoint nor a folder that holds one.")
        try:
            checkpoint = Checkpoint.read(path)
            break
        except DamagedFile as error:
            if not is_url:
                raise
            path.unlink(missing_ok=True)
            if is_last_try:
                raise DamagedFile(
                    f"What {source} sent is not a checkpoint, and was not kept. It may be a page "
                    "that asks you to sign in."
                ) from error
    return checkpoint


def read_pretrained(source: str, map_location: Any = None) -> dict[str, Any]:
    """A loader for mmengine's ``Pretrained`` initialiser."""
    checkpoint = read_source(source.removeprefix(CHECKED))
    state = checkpoint.weights
    if "conv1.6.weight" in state:  # timm's deep-stem ResNet, which OpenMMLab calls V1c.
        for old, new in (("conv1.", "stem."), ("bn1.", "stem.7.")):
            for key in [key for key in state if key.startswith(old)]:
                state[new + key.removeprefix(old)] = state.pop(key)
    return checkpoint.content


def _from_hub(name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache  # Slow to import.

    owner, repository, *file = name.split("/")
    location = f"{owner}/{repository}", "/".join(file) or "model.safetensors"
    cached = try_to_load_from_cache(*location)  # A compute node without a network must not wait.
    return Path(cached if isinstance(cached, str) else hf_hub_download(*location))


def _url(scheme: str, name: str) -> str:
    if scheme in ("http", "https"):
        return f"{scheme}://{name}"
    catalogues = {
        "open-mmlab": upstream.get_external_models,
        "openmmlab": upstream.get_external_models,
        "torchvision": upstream.get_torchvision_models,
        "mmcls": upstream.get_mmcls_models,
    }
    if scheme not in catalogues or name not in (urls := catalogues[scheme]()):
        raise ValueError("no such source is known.")
    return urls[name]


def _from_url(url: str) -> Path:
    digest = hashlib.sha256(url.encode()).hexdigest()[:8]
    path = Path(torch.hub.get_dir(), "checkpoints", f"{digest}-{Path(url.split('?')[0]).name}")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        torch.hub.download_url_to_file(url, str(path))
    return path
