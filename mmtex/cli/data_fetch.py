"""Download, verify and unpack a public data set."""

import argparse

from mmtex.datasets.public.sources import SOURCES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", choices=SOURCES)
    parser.add_argument("--data-root", metavar="DIR", help="the folder to make, if not in data/")
    parser.add_argument("--url", help="a mirror of the same archive")


def run(name: str, data_root: str | None, url: str | None) -> None:
    from mmtex.apis import fetch

    print(f"{SOURCES[name].title} is in {fetch(name, data_root, url)}")
