"""Checking a run's data before its first step, and before any score."""

from collections.abc import Mapping
from textwrap import shorten
from typing import Any

from mmengine.config import Config

from mmtex.checkpoints.provenance import Provenance
from mmtex.config.heads import heads_of
from mmtex.datasets.audit.check import DataReport, check_datasets
from mmtex.datasets.audit.leaks import require_unseen
from mmtex.datasets.io.masks import IGNORE
from mmtex.engine.distributed import on_first_rank
from mmtex.errors import UserError
from mmtex.wording import counted


def check_options(cfg: Config) -> dict[str, Any]:
    """The options of `check_datasets` in a config's ``data_check``, which may also be False."""
    return dict(cfg.data_check) if isinstance(cfg.get("data_check"), Mapping) else {}


def check_data_of(subsets: Mapping[str, Any], cfg: Config) -> DataReport:
    """Check data sets by name, for the model of this config."""
    _, head = next(heads_of(cfg.get("model") or {}), ("", {}))
    return check_datasets(
        subsets, ignore_index=head.get("ignore_index", IGNORE), **check_options(cfg)
    )


def require_sound_data(subsets: Mapping[str, Any], cfg: Config) -> DataReport | None:
    """Check data sets by name, and stop every rank on a fault. None if the check is off."""
    if cfg.get("data_check") is False:
        return None
    report = on_first_rank(lambda: check_data_of(subsets, cfg))
    if report.faults:
        lines = report.faults[:3]
        if more := len(report.faults) - len(lines):
            lines.append(f"`mmtex data check` lists {counted(more, 'more fault')}.")
        raise UserError("\n".join(lines))
    return report


def require_unseen_data(dataset: Any, provenance: Provenance, model: str, cfg: Config) -> str:
    """`require_unseen`, for every rank."""
    return on_first_rank(lambda: require_unseen(dataset, provenance, model, **check_options(cfg)))


def check_summary(report: DataReport | None, remark: str = "") -> dict[str, str]:
    """The lines about the data check in a run's banner."""
    if report is None:
        return {"data check": "turned off"}
    if not report.counts:
        return {}
    lines = ["every file is sound", *([remark] if remark else [])]
    lines += [shorten(warning, 200, placeholder=" ...") for warning in report.warnings[:2]]
    if len(report.warnings) > 2:
        lines.append(f"`mmtex data check` lists {len(report.warnings) - 2} more.")
    return {"data check": "\n".join(lines)}
