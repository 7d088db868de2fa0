"""A program that only imports mmtex or calls its functions keeps its own settings."""

import pytest
from toy_runs import CHECKOUT, run


@pytest.mark.slow
def test_training_leaves_torch_mmengine_and_the_allocator_alone(segmenter):
    script = """
import sys
import torch
from mmengine.config import Config
from mmengine.runner import CheckpointLoader

def settings():
    loader = CheckpointLoader._get_checkpoint_loader("theirs.safetensors")
    hooks = torch.nn.modules.module
    return loader, dict(vars(Config)), [*hooks._global_module_registration_hooks.values(),
        *hooks._global_parameter_registration_hooks.values()]

before = settings()
from mmtex.apis import predict, train
from mmtex.models import DSRNeck
assert settings() == before
predict(train(sys.argv[1], iters=1).work_dir, sys.argv[2])
assert settings() == before and "mmtex.cli.allocator" not in sys.modules
"""
    run("-c", script, segmenter, segmenter.parent / "data/images/val")


def test_the_commands_that_classifiers_use_import_without_mmseg():
    script = """
import sys
sys.modules["mmseg"] = None
from mmtex.apis import crossval, fit, predict, report, test, train
"""
    run("-c", script)


def test_the_package_patches_nothing():
    sources = list((CHECKOUT / "mmtex").rglob("*.py"))
    assert sources and [path for path in sources if "unittest" in path.read_text()] == []
