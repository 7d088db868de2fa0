"""Runs in processes of their own, which are killed, signalled and starved of disk."""

import multiprocessing
import os
import random
import signal
import time
from pathlib import Path

import pytest
from torch.testing import assert_close
from toy_runs import stored, train_in_child

from mmtex.checkpoints.work_folder import latest_checkpoint

pytestmark = pytest.mark.slow

PROCESSES = multiprocessing.get_context("forkserver")  # It imports the stack only once.
PROCESSES.set_forkserver_preload(["mmseg.apis", "mmtex.engine.runner", "torch.utils.tensorboard"])


@pytest.fixture
def start(segmenter):
    def start(folder, steps, pause=0.0, workers=0):
        Path("long.py").write_text(
            f"_base_ = [{str(segmenter)!r}]\nrecipe = None\n"
            f"train_dataloader = dict(num_workers={workers})\n"
            f"train_cfg = dict(max_iters={steps})\n"
            f"param_scheduler = [dict(type='PolyLR', end={steps}, by_epoch=False)]"
        )
        reached, words = (
            PROCESSES.RawValue("i", 0),
            ["--work-dir", folder, "--resume", "--no-validate"],
        )
        child = PROCESSES.Process(target=train_in_child, args=("long.py", words, pause, reached))
        child.start()
        child.reached = reached
        children.append(child)
        return child

    children = []
    yield start
    for child in children:
        child.kill()


def wait_until(child, condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert child.is_alive() and time.monotonic() < deadline, Path("output.txt").read_text()
        time.sleep(0.001)


def status(child):
    child.join(120)
    return child.exitcode


def saved_step(folder):
    return stored(path)["meta"]["iter"] if (path := latest_checkpoint(Path(folder))) else 0


def assert_the_same_end(first, second):
    a, b = (stored(latest_checkpoint(Path(folder))) for folder in (first, second))
    assert a["optimizer"]["param_groups"] == b["optimizer"]["param_groups"]
    assert_close(*([x["state_dict"], x["optimizer"]["state"]] for x in (a, b)), rtol=0, atol=0)


def test_twenty_kills_lose_nothing_and_end_where_an_unbroken_run_does(start):
    rng, saved, during_saves = random.Random(0), 0, 0
    for kill in range(20):
        child, step = start("killed", 150, pause=0.02), saved + rng.randint(1, 4)
        wait_until(child, lambda child=child, step=step: child.reached.value >= step)
        if kill % 2:
            wait_until(child, Path(f"killed/.iter_{step + step % 2}.pth.partial").exists)
        time.sleep(rng.uniform(0, 0.01 if kill % 2 else 0.1))
        child.kill()
        assert status(child) == -signal.SIGKILL
        during_saves += any(Path("killed").glob(".iter_*.partial"))
        assert all(stored(path)["state_dict"] for path in Path("killed").glob("iter_*.pth"))
        saved = saved_step("killed")
        assert saved >= child.reached.value - 2
    assert during_saves >= 5
    assert status(start("killed", 150)) == status(start("whole", 150)) == 0
    assert_the_same_end("killed", "whole")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_job_saves_and_exits(start, number):
    child = start("stopped", 20, pause=0.05, workers=2)
    wait_until(child, lambda: child.reached.value >= 3)
    os.killpg(child.pid, number)
    assert status(child) == 128 + number
    assert saved_step("stopped") == child.reached.value < 20
    assert "Continue with --resume" in (output := Path("output.txt").read_text())
    assert "Traceback" not in output
    assert status(start("stopped", 20, workers=1)) == status(start("whole", 20)) == 0
    assert_the_same_end("stopped", "whole")


def test_a_write_that_fails_ends_the_run_and_keeps_the_last_checkpoint(start):
    child = start("run", 10000)
    wait_until(child, lambda: child.reached.value >= 3)
    Path("disk is full").touch()
    assert status(child) == 1
    assert "error: Could not write" in Path("output.txt").read_text()
    assert saved_step("run") == child.reached.value - 2 and not list(Path("run").glob(".*.partial"))


def test_a_second_run_in_one_folder_is_refused_and_the_first_goes_on(start):
    first = start("run", 10000, pause=0.2)
    wait_until(first, lambda: first.reached.value >= 1)
    Path("output.txt").unlink()
    assert status(start("run", 10000)) == 1
    assert "Another run is training in" in Path("output.txt").read_text() and first.is_alive()
