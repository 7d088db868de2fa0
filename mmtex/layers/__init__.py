"""Modules made of the ops. They need torch alone."""

from mmtex.layers.baselines import (
    AveragePooling,
    BilinearPooling,
    DeepTENPooling,
    DEPPooling,
    HistNetPooling,
)
from mmtex.layers.cross_layer import CLASS
from mmtex.layers.dependence_learning import DependenceLearning
from mmtex.layers.detail_refiner import DetailRefiner
from mmtex.layers.dsr import DSR
from mmtex.layers.dsr_pooling import DSRPooling, FeaturePool
from mmtex.layers.encoding import Encoding
from mmtex.layers.frozen_poolings import RADAMPooling, StagePooling
from mmtex.layers.primitive_capturing import PrimitiveCapturing
from mmtex.layers.soft_histogram import SoftHistogram

__all__ = [
    "CLASS",
    "DSR",
    "AveragePooling",
    "BilinearPooling",
    "DEPPooling",
    "DSRPooling",
    "DeepTENPooling",
    "DependenceLearning",
    "DetailRefiner",
    "Encoding",
    "FeaturePool",
    "HistNetPooling",
    "PrimitiveCapturing",
    "RADAMPooling",
    "SoftHistogram",
    "StagePooling",
]
