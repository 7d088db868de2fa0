"""Data and configs that train in a second."""

import os
import resource
import subprocess
import sys
import time
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from PIL import Image

CHECKOUT = Path(__file__).parents[1]


def stock_folder(package):
    return Path(import_module(package).__file__).parent / ".mim"


def write_pairs(root, counts, size=(32, 32), classes=3):
    """Noisy images whose brightness gives the label, in stripes."""
    rng = np.random.default_rng(0)
    for split, count in counts.items():
        for kind in ("images", "masks"):
            (root / kind / split).mkdir(parents=True)
        for index in range(count):
            mask = np.broadcast_to((np.arange(size[1]) // 8 + index) % classes, size)
            image = mask[..., None] * 60 + rng.integers(0, 60, (*size, 3))
            Image.fromarray(image.astype(np.uint8)).save(root / "images" / split / f"{index}.png")
            Image.fromarray(mask.astype(np.uint8)).save(root / "masks" / split / f"{index}.png")
    return root


def write_segmenter(folder):
    data = write_pairs(folder / "data", {"train": 5, "val": 3})
    config = folder / "toy.py"
    config.write_text(f"""
_base_ = [{str(CHECKOUT / "configs/dsr/pspnet_tiny_dsr_mosaics.py")!r}]
model = dict(
    data_preprocessor=dict(size=(32, 32)),
    backbone=dict(stem_channels=4, base_channels=4),
    neck=dict(in_channels=32, channels=8, query_channels=4, kernel_size=3),
    decode_head=dict(in_channels=32, channels=8),
    auxiliary_head=dict(in_channels=16, channels=4),
)
def loader(split):
    steps = ("LoadImageFromFile", "LoadAnnotations", "PhotoMetricDistortion", "PackSegInputs")
    return dict(dataset=dict(
        _delete_=True, type="BaseSegDataset", data_root={str(data)!r}, img_suffix=".png",
        data_prefix=dict(img_path="images/" + split, seg_map_path="masks/" + split),
        metainfo=dict(classes=("dark", "grey", "light")),
        pipeline=[dict(type=step) for step in steps if split == "train" or "Photo" not in step],
    ))
train_dataloader = dict(batch_size=2, **loader("train"))
val_dataloader = test_dataloader = loader("val")
del loader
recipe = dict(batch_size=2, iters=6)
param_scheduler = [dict(type="PolyLR", power=0.9, eta_min=1e-4, end=6, by_epoch=False)]
train_cfg = dict(max_iters=6, val_interval=6)
default_hooks = dict(checkpoint=dict(interval=2), logger=dict(interval=1))
""")
    return config


def write_classes(root, counts, size=(40, 48), seed=0):
    """Noisy images whose brightness gives the class."""
    rng = np.random.default_rng(seed)
    for label, (name, count) in enumerate(counts.items()):
        (root / name).mkdir(parents=True)
        for index in range(count):
            image = label % 3 * 60 + rng.integers(0, 60, (*size, 3))
            Image.fromarray(image.astype(np.uint8)).save(root / name / f"{index}.png")
    return root


def write_classifier(folder):
    write_classes(folder / "FMD/image", dict.fromkeys(["fabric", "glass", "wood"], 10))
    config = folder / "toy_classifier.py"
    config.write_text(f"""
_base_ = [{str(CHECKOUT / "configs/classnet/classnet_r18_dsr_fmd.py")!r}]
model = dict(backbone=dict(name="test_resnet", init_cfg=None), head=dict(num_classes=None))
steps = [
    dict(type="mmtex.LoadImageFromFile"), dict(type="Resize", scale=32), dict(type="PackInputs")
]
train_dataloader = val_dataloader = test_dataloader = dict(
    batch_size=9, num_workers=0, dataset=dict(data_root={str(folder / "FMD")!r}, pipeline=steps)
)
del steps
recipe = dict(batch_size=9)
optim_wrapper = dict(optimizer=dict(lr=0.02))
param_scheduler = [dict(type="CosineAnnealingLR", T_max=2, convert_to_iter_based=True)]
train_cfg = dict(max_epochs=2)
default_hooks = dict(logger=dict(interval=1))
""")
    return config


def stored(path):
    return torch.load(path, map_location="cpu", weights_only=True)


def run(*command, check=True, **options):
    """Run a process; a Python file or ``-m`` runs in this interpreter."""
    words = [str(word) for word in command]
    if words[0].endswith(".py") or words[0] in ("-m", "-c"):
        words.insert(0, sys.executable)
    done = subprocess.run(words, capture_output=True, text=True, **{"timeout": 900, **options})
    assert not check or done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done


def train_in_child(config, words, pause, reached):
    """The command line's training, with slow saves. It reports each step that it starts."""
    from mmengine.hooks import Hook
    from mmengine.registry import HOOKS

    from mmtex.cli.main import main

    @HOOKS.register_module()
    class Report(Hook):
        def before_train_iter(self, runner, **_):
            reached.value = runner.iter + 1
            if Path("disk is full").exists():
                resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    os.setsid()  # A job of its own, as a shell makes one.
    os.dup2(os.open("output.txt", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 1)
    os.dup2(1, 2)
    torch.set_num_threads(1)
    sync = os.fsync
    os.fsync = lambda file: (time.sleep(pause), sync(file))
    options = "custom_hooks=[{'type': 'Report'}]", "default_hooks.checkpoint.max_keep_ckpts=1"
    sys.exit(main(["train", str(config), *words, "--cfg-options", *options]))


# What a camera stores for each EXIF orientation, given the upright image.
STORED = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}


def save_turned(image, path, orientation, **options):
    exif = Image.Exif()
    exif[0x0112] = orientation
    image.transpose(Image.Transpose(STORED[orientation])).save(path, exif=exif, **options)


def write_objects(root, objects=5, shots=2, seed=0):
    """Two classes of objects, each a subfolder of unrelated noise."""
    rng = np.random.default_rng(seed)
    for name, number, shot in np.ndindex(2, objects, shots):
        (folder := Path(root, "ab"[name], f"object{number}")).mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(256, size=(32, 32), dtype=np.uint8)).save(
            folder / f"{shot}.png"
        )
    return Path(root)


def write_own_classifier():
    """A very small classifier for the folder ``set``."""
    Path("own.py").write_text(f"""
_base_ = [{str(CHECKOUT / "configs/custom/classification.py")!r}]
model = dict(backbone=dict(
    _delete_=True, type="ResNet", depth=18, num_stages=1, strides=(1,), dilations=(1,),
    out_indices=(0,), stem_channels=4, base_channels=4,
))
steps = [dict(type="mmtex.LoadImageFromFile"), dict(type="Resize", scale=32)]
steps.append(dict(type="PackInputs"))
train_dataloader = val_dataloader = test_dataloader = dict(
    batch_size=16, num_workers=0, dataset=dict(data_root="set", pipeline=steps)
)
del steps
param_scheduler = [dict(type="CosineAnnealingLR", T_max=2, convert_to_iter_based=True)]
train_cfg = dict(max_epochs=2, val_interval=2)
""")
    return "own.py"


def zero_the_middle(path):
    content = bytearray(Path(path).read_bytes())
    content[len(content) // 2 : len(content) // 2 + 16384] = bytes(16384)
    Path(path).write_bytes(content)


SMALL_BACKBONE = dict(backbone="test_resnet", backbone_weights="none")


def write_pores(root, count, seed=0, size=(64, 96)):
    """Noise with two dark discs, which cover under 2% of it."""
    rng, (rows, columns) = np.random.default_rng(seed), np.indices(size)
    for kind in ("images", "masks"):
        (root / kind).mkdir(parents=True)
    (root / "classes.txt").write_text("steel\n=pore\n")
    for number in range(count):
        centres = rng.integers(6, np.subtract(size, 6), (2, 2))
        mask = np.any([np.hypot(rows - y, columns - x) < 4.2 for y, x in centres], 0)
        image = rng.integers(100, size=size) + np.where(mask, 0, 140)
        Image.fromarray(image.astype(np.uint8)).save(root / f"images/{number}.png")
        Image.fromarray(mask.astype(np.uint8)).save(root / f"masks/{number}.png")
    return root


@contextmanager
def briefly(steps, pixels=2e5):
    """Makes fitting a segmenter short."""
    from mmtex.fitting.segmenter import Effort

    effort = Effort(pixels, steps, 1e5)
    with patch.multiple("mmtex.fitting.segmenter", USUAL=effort, QUICK=effort):
        yield
