"""The papers' tables, from the shipped configs."""

from collections.abc import Iterator

from benchmarks.real_data import data_folder
from benchmarks.tables import Row
from experiments.running import compare, on_data, paired_rows
from mmtex.apis import load_config


def fmd() -> Iterator[Row]:
    """ResNet-18 on FMD's first five folds, for the full 30 epochs"""
    names, root = ("gap_r18_fmd", "classnet_r18_fmd", "dsrnet_r18_fmd"), str(data_folder("FMD"))
    configs = {name: on_data(load_config(name), data_root=root) for name in names}
    return paired_rows(compare("fmd", configs, splits=[1, 2, 3, 4, 5]))
