"""List the shipped configs, or print the path of one to inherit from."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", help="a shipped config")


def run(name: str | None) -> None:
    from mmtex.apis import load_config, shipped_configs

    print(load_config(name).filename if name else "\n".join(shipped_configs()))
