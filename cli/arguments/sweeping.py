"""The options of the commands that run and show many runs."""

from argparse import ArgumentParser
from pathlib import Path

from asprl.cli.arguments.common import (
    at_least,
)


def sweep(p: ArgumentParser) -> None:
    p.add_argument("file", metavar="FILE.toml", type=Path)
    _sweeping(p)


def reproduce(p: ArgumentParser) -> None:
    p.add_argument("name", nargs="?", metavar="NAME", help="a study (default: list them)")
    p.add_argument("--show", action="store_true", help="print the study's sweep file, to copy")
    _sweeping(p)


def _sweeping(p: ArgumentParser) -> None:
    p.add_argument("--out", type=Path, metavar="DIR", help="finished runs there are kept (default: runs/NAME)")
    p.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler (default: this machine's cores)")
    p.add_argument("--jobs", type=at_least(1), metavar="N", help="runs at once on this machine (default: one a core)")
    p.add_argument("--quick", action="store_true", help="run at most 3 seeds of each")


def report(p: ArgumentParser) -> None:
    p.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="run folders, or folders of them")
    p.add_argument("--out", type=Path, metavar="FILE", help="(default: report.html in the first DIR)")
    p.add_argument(
        "--figures",
        nargs="?",
        const="pdf,png",
        metavar="FORMATS",
        help="also save each figure beside the report, as pdf, png, svg or several (if none is named: pdf,png)",
    )
    p.add_argument(
        "--seconds",
        type=float,
        metavar="S",
        help="each policy's time for measuring what is lost without each rule or line (default: at most 4 in all)",
    )
