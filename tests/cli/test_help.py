from toy_runs import run


def test_help_needs_none_of_the_slow_imports():
    script = """
import sys
from mmtex.cli.main import build_parser
build_parser().format_help()
print(*sorted({"cv2", "mmengine", "numpy", "torch"} & sys.modules.keys()))
"""
    assert run("-c", script).stdout.split() == []
