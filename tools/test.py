"""The same as `mmtex test`."""

import sys

from mmtex.cli.main import run_as_program

if __name__ == "__main__":
    sys.exit(run_as_program("test"))
