"""The migration of what mmtex 0.1 stored."""

import hashlib
from collections.abc import Sequence
from typing import Any

from mmtex import fingerprints
from mmtex.checkpoints.provenance import Provenance, TrainingSet, UnreadSet


def provenance_of(meta: dict[str, Any]) -> Provenance:
    """A fitted model listed its images' digests. A trained one's config says where they are."""
    plan = meta.get("plan", {})
    if seen := plan.get("seen images"):
        images = [fingerprints.from_digest(bytes.fromhex(digest)) for digest in seen]
        digest = hashlib.sha256("".join(seen).encode()).hexdigest()
        return Provenance((TrainingSet(fingerprints.stacked(images), digest),))
    if "training images" not in plan:
        return Provenance()
    facts = plan["training images"], plan.get("split"), plan.get("file list")
    return Provenance((UnreadSet(meta["cfg"], 1, *facts),))


def upgrade_section(section: dict[str, Any]) -> None:
    """Make one dictionary of a config mean what it meant then, in place."""
    if section.get("type") == "mmtex.ImageFolder":
        section.setdefault("groups", "identical")


def file_list_digest(samples: Sequence[tuple[str, int]]) -> str:
    """Of the paths and labels that a folder's folds were dealt from."""
    return hashlib.sha256(ascii(list(samples)).encode()).hexdigest()[:12]
