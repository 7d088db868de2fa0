"""What one run of a cross-validation has recorded, so that it is never reused for another."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmengine import dist

from mmtex.atomic import replacing
from mmtex.errors import UserError

# These may change when a run is continued. The data is compared by its content, not by its place.
_FREE = ("data_root", "num_workers", "launcher")


class RunRecord:
    """The ``run.json`` of one config, split and seed. Other settings or data are refused.

    Args:
        folder: The run's work folder.
        settings: The config and the training options.
        contents: The digests of the ``train`` and the ``test`` data.

    Attributes:
        scores: Those of the finished run, or None.
    """

    def __init__(
        self, folder: Path, settings: Mapping[str, Any], contents: Mapping[str, str]
    ) -> None:
        self.folder, self._path = folder, folder / "run.json"
        self._own = {"settings": _flattened(settings), "contents": dict(contents)}
        stored = json.loads(self._path.read_text()) if self._path.exists() else {}
        # A record with no digests may be of other data, so its checkpoint is scored again.
        self.scores: dict[str, float] | None = (
            stored.get("scores") if "contents" in stored else None
        )
        if stored.get("scores") or any(folder.glob("*.pth")):
            self._require_same(stored)

    def write(self, scores: dict[str, float] | None = None) -> None:
        write_json(self._path, {**self._own, "scores": scores})

    def _require_same(self, stored: dict[str, Any]) -> None:
        advice = "Go back to that, or choose another --work-dir."
        now = self._own["settings"]
        then = stored.get("settings", now)
        # A record with no digests named its test images, and had fewer defaults to compare.
        keys = then.keys() | now.keys() if "contents" in stored else then.keys() & now.keys()
        for key in sorted(keys):
            if then.get(key) != now.get(key):
                raise UserError(
                    f"{self.folder} holds a run with {key} = {then.get(key)}, and this one has "
                    f"{now.get(key)}. {advice}"
                )
        for subset, digest in stored.get("contents", {}).items():
            if digest != self._own["contents"].get(subset):
                raise UserError(
                    f"{self.folder} holds a run on other {subset} images, labels or masks. {advice}"
                )


@dist.master_only
def write_json(path: Path, content: dict[str, Any]) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(content, indent=1))


def _flattened(section: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in section.items():
        if isinstance(value, Mapping):
            flat |= _flattened(value, f"{prefix}{key}.")
        elif key == "datasets":
            flat |= _flattened(dict(enumerate(value)), f"{prefix}{key}.")  # type: ignore[arg-type]
        elif key not in _FREE:
            flat[f"{prefix}{key}"] = repr(value)
    return flat
