"""Real processes on gloo."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from torch.testing import assert_close
from toy_runs import CHECKOUT, run, stored

from mmtex.apis import test
from mmtex.cli.printing import format_scores

pytestmark = pytest.mark.slow

SPY = """
import torch
from mmengine.hooks import Hook
from mmengine.registry import HOOKS

@HOOKS.register_module()
class Spy(Hook):
    seen = []
    def before_train_iter(self, runner, batch_idx, data_batch):
        self.seen += [sample.img_path for sample in data_batch["data_samples"]]
    def after_train(self, runner):
        state = {"weights": runner.model.module.state_dict(), "seen": self.seen}
        torch.save(state, f"rank{runner.rank}.pth")
"""


@pytest.fixture
def spied(segmenter, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHON", sys.executable)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    Path("spy.py").write_text(SPY)
    Path("my config.py").write_text(
        f"_base_ = [{str(segmenter)!r}]\ncustom_imports = dict(imports=['spy'])\n"
        "custom_hooks = [dict(type='Spy')]"
    )
    return "my config.py"


def assert_the_ranks_agree():
    first, second = stored("rank0.pth"), stored("rank1.pth")
    assert first["seen"] != second["seen"]
    assert_close(first["weights"], second["weights"], rtol=0, atol=0)
    return first["weights"]


def test_two_ranks_train_one_model_and_score_as_one_does(spied, tmp_path):
    refined = "\nmodel = dict(refiner=dict(type='mmtex.DetailRefiner'))"
    Path(spied).write_text(Path(spied).read_text() + refined)
    Path(segmenter := "plain.py").write_text(Path(spied).read_text().partition("\n")[0] + refined)
    out = run(CHECKOUT / "tools/dist_train.sh", spied, 2, "--work-dir", "my run").stdout
    assert "4 in all (2 x 2 processes)" in out
    assert_close(stored("my run/iter_3.pth")["state_dict"], assert_the_ranks_agree())

    alone = format_scores(test(segmenter, "my run"))  # On three images.
    assert f"Validation: {alone}" in out
    script = CHECKOUT / "tools/dist_test.sh"
    assert f"Test: {alone}" in run(script, segmenter, "my run", 2, "--show-dir", "shown").stdout
    assert len(list(tmp_path.glob("shown/**/*.png"))) == 3


def test_slurm_starts_one_torchrun_on_each_node(spied, tmp_path):
    """Both "nodes" are this machine; srun and scontrol are stand-ins."""
    stand_ins = {
        "scontrol": "printf '127.0.0.1\\n127.0.0.1\\n'",
        "srun": """
echo "$@" > srun.txt
while [[ $1 == --* ]]; do shift; done
export SLURM_NNODES=2 SLURM_JOB_ID=7 SLURM_JOB_NODELIST='n[1-2]'
SLURM_NODEID=1 "$@" & SLURM_NODEID=0 "$@" && wait $!""",
    }
    for name, script in stand_ins.items():
        Path(name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        Path(name).chmod(0o755)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "GPUS": "2", "GPUS_PER_NODE": "1"}
    command = CHECKOUT / "tools/slurm_train.sh", "main", "job", spied, "--no-validate"
    run(*command, env={**os.environ, **env, "PORT": port}, stdin=subprocess.DEVNULL)
    assert "--partition=main --job-name=job --nodes=2" in Path("srun.txt").read_text()
    assert_the_ranks_agree()


def test_a_rank_that_dies_ends_the_job_and_loses_no_checkpoint(spied):
    Path("spy.py").write_text(
        SPY
        + """
    def after_train_iter(self, runner, **_):
        if runner.rank == 1 and runner.iter == 2:
            import os
            os.kill(os.getpid(), 9)
"""
    )
    options = "--work-dir", "run", "--cfg-options", "recipe=None", "train_cfg.max_iters=10000"
    assert run(
        CHECKOUT / "tools/dist_train.sh", spied, 2, *options, check=False, timeout=120
    ).returncode
    assert stored("run/iter_2.pth")["meta"]["iter"] == 2 and not Path("run/iter_4.pth").exists()


COUNT_WAITS = """
import time
import torch
from mmengine.hooks import Hook
from mmengine.registry import HOOKS
from torch.utils._python_dispatch import TorchDispatchMode
from mmtex.engine import data_check
from mmtex.engine import transfers

transfers.reading_stalls = lambda device: True  # The hooks then act as they do on a GPU.
check = data_check.check_datasets
data_check.check_datasets = lambda *given, **named: time.sleep(12) or check(*given, **named)

class Waits(TorchDispatchMode):
    found = []
    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        by_mask = op == torch.ops.aten.index.Tensor and args[1][0].dtype == torch.bool
        reads = op.overloadpacket.__name__ in ("_local_scalar_dense", "nonzero", "masked_select")
        self.found.extend([str(op)] if by_mask or reads else [])
        return op(*args, **(kwargs or {}))

@HOOKS.register_module()
class Spy(Hook):
    def before_train_iter(self, runner, batch_idx, data_batch):
        if runner.iter == 2:
            self.mode = Waits().__enter__()
        if runner.iter == 14:
            self.mode.__exit__(None, None, None)
            norms = [x for x in runner.model.modules() if "SyncBatchNorm" in type(x).__name__]
            torch.save({"waits": Waits.found, "norms": len(norms)}, f"rank{runner.rank}.pth")
"""


def test_no_step_reads_a_value_and_no_rank_awaits_the_data_check_in_a_collective(spied):
    Path("spy.py").write_text(COUNT_WAITS)
    options = "optim_wrapper.optimizer.type=SGD", "default_hooks.logger.interval=50", "recipe=None"
    options += "train_cfg.max_iters=15", "default_hooks.checkpoint.interval=15"
    options += ("+env_cfg.dist_cfg.timeout=10",)  # Less than the check takes.
    run(CHECKOUT / "tools/dist_train.sh", spied, 2, "--no-validate", "--cfg-options", *options)
    for rank in (0, 1):
        assert stored(f"rank{rank}.pth")["norms"] > 20 and stored(f"rank{rank}.pth")["waits"] == []
