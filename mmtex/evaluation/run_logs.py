"""Reading what training logged."""

import json
from contextlib import suppress
from pathlib import Path


def read_curves(work_dir: Path) -> dict[str, dict[int, float]]:
    """Each logged value by its step. A resumed run replaces the steps that it repeated."""
    curves: dict[str, dict[int, float]] = {}
    for file in sorted(work_dir.glob("*/vis_data/scalars.json")):
        for line in file.read_text().splitlines():
            with suppress(ValueError):  # A killed run may leave half a line.
                values = json.loads(line)
                for name, value in values.items():
                    curves.setdefault(name, {})[values["step"]] = value
    return {name: dict(sorted(points.items())) for name, points in curves.items()}
