"""The same as `mmtex train`."""

import sys

from mmtex.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
