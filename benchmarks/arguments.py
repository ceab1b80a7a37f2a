"""Argument parsing for benchmarks with several named cases."""

import argparse
from collections.abc import Collection


def parse_names(parser: argparse.ArgumentParser, choices: Collection[str]) -> argparse.Namespace:
    """Parse the command line; `names` holds the selected `choices`, by default all."""
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(choices))
    options = parser.parse_args()
    if unknown := set(options.names).difference(choices):
        parser.error(f"unknown name {', '.join(sorted(unknown))}; use {', '.join(choices)}")
    options.names = options.names or list(choices)
    return options
