"""The same as `mmtex train`."""

import sys

from mmtex.cli.main import run_as_program

if __name__ == "__main__":
    sys.exit(run_as_program("train"))
