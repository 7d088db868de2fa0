"""The loaders that mmseg's inference functions put in place of ``LoadImageFromFile``.

They find that step by its bare name, and rename it. Shipped test pipelines therefore spell it
``dict(type="LoadImageFromFile", _scope_="mmtex")``, and the new names lead here.
"""

import os
from typing import Any

import numpy as np

from mmtex.datasets.transforms.loading import LoadImageFromFile


class LoadImageFromNDArray(LoadImageFromFile):
    """For ``mmseg.apis.inference_model``, which passes a BGR array as ``img``."""


class InferencerLoader(LoadImageFromFile):
    """For ``MMSegInferencer``, which passes a path, a BGR array or a sample."""

    def transform(self, results: Any) -> dict[str, Any]:
        if isinstance(results, str | os.PathLike):
            results = {"img_path": str(results)}
        elif isinstance(results, np.ndarray):
            results = {"img": results}
        return super().transform(results)
