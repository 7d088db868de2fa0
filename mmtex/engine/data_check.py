"""Checking a run's data before its first step."""

from collections.abc import Mapping
from textwrap import shorten
from typing import Any

from mmtex.datasets.audit.check import check_datasets
from mmtex.datasets.audit.survey import survey_images
from mmtex.engine.distributed import on_first_rank
from mmtex.errors import UserError


def require_sound_data(subsets: Mapping[str, Any], settings: Any) -> dict[str, str]:
    """Stop every rank on a fault. Returns the line about the data for the run's opening.

    Args:
        subsets: Data sets by name.
        settings: The config's ``data_check``: False, or the options of `check_datasets`.
    """
    if settings is False:
        return {"data check": "turned off"}
    options = settings if isinstance(settings, Mapping) else {}
    report = on_first_rank(lambda: check_datasets(subsets, **options))
    if report.faults:
        more = len(report.faults) - 3
        rest = [f"There are {more} more faults: `mmtex data check` lists them all."] * (more > 0)
        raise UserError("\n".join(report.faults[:3] + rest))
    if not report.counts:
        return {}
    flaws = [shorten(flaw, 200, placeholder=" ...") for flaw in report.flaws[:2]]
    flaws += [f"`mmtex data check` lists {len(report.flaws) - 2} more."] * (len(report.flaws) > 2)
    return {"data check": f"\n{'':17}".join(["every file is sound", *flaws])}


def require_unseen(dataset: Any, plan: Mapping[str, Any], source: str) -> None:
    """Refuse test data that may be the images which a checkpoint, by its plan, was trained on."""
    trained, files = plan.get("split"), getattr(dataset, "fingerprint", None)
    if trained is not None and getattr(dataset, "split_count", 1) > 1 and dataset.split != trained:
        raise UserError(
            f"{source} was trained on split {trained}, whose training images include test images "
            f"of split {dataset.split}. Test it with --split {trained}."
        )
    if files not in (None, plan.get("file list")):
        raise UserError(
            f"{dataset.data_root} does not hold the files that {source} was trained and tested on, "
            "so its held-out fifth is not known. Put the images to test under test/<class>/."
        )
    if seen := set(plan.get("seen images") or ()):
        paths = [dataset.get_data_info(index)["img_path"] for index in range(len(dataset))]
        for path, facts in zip(paths, survey_images(paths), strict=True):
            if getattr(facts, "digest", None) in seen:
                raise UserError(f"{source} was fitted on the image {path}. Test it on others.")
