"""The migration of what mmtex 0.1 stored."""

import hashlib
from collections.abc import Sequence
from typing import Any

from mmtex import fingerprints
from mmtex.checkpoints.provenance import Provenance, TrainingSet, UnreadSet

# It kept the top 8 of 16 bits, and the first three bands.
IMAGE_SCALING = {"value_range": [0, 2**16], "floats": False, "bands": [1, 2, 3]}


def provenance_of(meta: dict[str, Any]) -> Provenance:
    """A fitted model listed its images' digests. A trained one's config says where they are."""
    plan = meta.get("plan", {})
    if seen := plan.get("seen images"):
        images = [fingerprints.from_digest(bytes.fromhex(digest)) for digest in seen]
        digest = hashlib.sha256("".join(seen).encode()).hexdigest()
        # Those of 16-bit images were of their top 8 bits, so its folder is read again as well.
        folder = UnreadSet(meta["cfg"], 1, len(seen))
        return Provenance((folder, TrainingSet(fingerprints.stacked(images), digest)))
    if "training images" not in plan:
        return Provenance()
    facts = plan["training images"], plan.get("split"), plan.get("file list")
    return Provenance((UnreadSet(meta["cfg"], 1, *facts),))


def upgrade_section(section: dict[str, Any]) -> None:
    """Make one dictionary of a config mean what it meant then, in place."""
    if section.get("type") == "mmtex.ImageFolder":
        section.setdefault("groups", "identical")
    if section.get("type") in ("mmtex.ImageFolder", "mmtex.SegmentationFolder"):
        section.setdefault("image_scaling", dict(IMAGE_SCALING))


def file_list_digest(samples: Sequence[tuple[str, int]]) -> str:
    """Of the paths and labels that a folder's folds were dealt from."""
    return hashlib.sha256(ascii(list(samples)).encode()).hexdigest()[:12]
