"""Finding, once, how a folder's deep or many-banded images are to be read."""

import re
from collections.abc import Sequence
from pathlib import Path

from mmtex.datasets.audit.survey import ImageFacts, survey_images
from mmtex.datasets.io.scaling import Scaling, chosen_bands, range_of_set
from mmtex.datasets.io.text_files import read_text
from mmtex.errors import UserError


def find_scaling(root: Path, training_images: Sequence[str]) -> Scaling:
    """By the folder's ``bands.txt``, and by the range of its training images."""
    bands, ranges, kinds = _read_bands(root / "bands.txt"), [], {}
    for path, facts in zip(training_images, survey_images(training_images), strict=True):
        if isinstance(facts, ImageFacts):
            used = chosen_bands(facts.bands, bands, path)
            if facts.ranges:
                ranges += [facts.ranges[band] for band in used]
                kinds[facts.floats] = path
    if len(kinds) > 1:
        raise UserError(
            f"{kinds[True]} has floating-point pixels and {kinds[False]} has integers of over 8 "
            "bits, which cannot share a range. Save them all in one of the two."
        )
    return Scaling(range_of_set(ranges, any(kinds)) if ranges else None, any(kinds), bands)


def scaling_remarks(scaling: Scaling) -> list[str]:
    remarks = []
    if scaling.bands:
        remarks.append(f"of more than three bands, {', '.join(map(str, scaling.bands))} are used")
    if scaling.value_range:
        remarks.append(
            "deep pixels are black at {:g} and white at {:g}".format(*scaling.value_range)
        )
    return remarks


def _read_bands(path: Path) -> list[int] | None:
    if not path.exists():
        return None
    text = read_text(path).strip()
    if not re.fullmatch(r"([1-9]\d{0,3}\b[\s,;]*){1,3}", text):
        raise UserError(
            f"{path} must hold one to three band numbers, counting from 1, such as: 1 2 4"
        )
    return [int(number) for number in re.findall(r"\d+", text)]
