"""The same as `mmtex test`."""

import sys

from mmtex.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["test", *sys.argv[1:]]))
