import gc
import os
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import pytest
import torch

if not torch.cuda.is_available():  # Read when Triton is first imported.
    os.environ["TRITON_INTERPRET"] = "1"

# Tests run alike on every processor, and those of bfloat16 ask for it.
os.environ["MMTEX_CPU_BFLOAT16"] = "0"

DEVICES = ["cpu"]
DEVICES += [pytest.param("cuda", marks=pytest.mark.gpu)] * torch.cuda.is_available()
DEVICES += [pytest.param("mps", marks=pytest.mark.gpu)] * torch.backends.mps.is_available()


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_configure(config):
    if "PYTEST_XDIST_WORKER" in os.environ:  # The workers already fill the cores.
        os.environ["OMP_NUM_THREADS"] = "1"
        torch.set_num_threads(1)


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        slow = [item for item in items if item.get_closest_marker("slow")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


_imported = SimpleNamespace(modules=0)


def pytest_runtest_setup():
    """mmengine collects garbage for each data set, which is slow if it must walk every import."""
    if len(sys.modules) > _imported.modules + 50:
        gc.collect()
        gc.freeze()
        _imported.modules = len(sys.modules)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own seed, folder and cache, and full float32 on a GPU."""
    torch.manual_seed(0)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MMTEX_CACHE", str(tmp_path / ".cache"))
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


@pytest.fixture(params=DEVICES)
def device(request):
    return request.param


@pytest.fixture(scope="session")
def real_data():
    if "MMTEX_TEST_DATA" not in os.environ:
        pytest.skip("MMTEX_TEST_DATA does not name a folder of real data")
    return Path(os.environ["MMTEX_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def segmenter(tmp_path_factory):
    """The config file of a very small PSPNet+DSR, on five training and three validation images."""
    from toy_runs import write_segmenter

    return write_segmenter(tmp_path_factory.mktemp("toy run"))


@pytest.fixture(scope="session")
def classifier(tmp_path_factory):
    """The config file of a very small CLASSNet+DSR, on a stand-in for FMD with 30 images."""
    from toy_runs import write_classifier

    return write_classifier(tmp_path_factory.mktemp("toy classifier"))


@pytest.fixture(scope="session")
def trained_classifier(classifier, tmp_path_factory):
    from mmtex.apis import train

    return train(classifier, work_dir=tmp_path_factory.mktemp("trained classifier"), split=2)


@pytest.fixture(scope="session")
def trained(segmenter, tmp_path_factory):
    from mmtex.apis import train

    return train(segmenter, work_dir=tmp_path_factory.mktemp("trained"))


@pytest.fixture(scope="session")
def fitted_segmenter(tmp_path_factory):
    """What `fit` makes of five images of pores, on a random backbone."""
    from unittest.mock import patch

    from toy_runs import SMALL_BACKBONE, briefly, write_pores

    from mmtex.apis import fit

    folder = tmp_path_factory.mktemp("fitted")
    with briefly(steps=100), patch("mmtex.engine.frozen_training.CROP_SIZE", 64):
        return fit(write_pores(folder / "pores", 5), folder / "model.pth", **SMALL_BACKBONE)


@pytest.fixture
def served(tmp_path):
    """A folder, and the URL at which a server on this machine offers it."""
    folder = tmp_path / "served"
    folder.mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(folder=folder, url=f"http://127.0.0.1:{server.server_port}")
        server.shutdown()
