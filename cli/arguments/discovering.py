"""The options of `asprl discover`."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from asprl.cli.arguments.common import ENV_HELP, add_client, add_json, add_set, add_vary, at_least, seconds


def discover(p: ArgumentParser) -> None:
    p.add_argument("env", metavar="ENV", help=f"best with small problems: {ENV_HELP}")
    add_set(p)
    add_vary(p, "learn on these sizes, such as n=4,6,9, and try the result on a larger one")
    p.add_argument("--given", action="append", metavar="FILE.lp", help="predicates that conditions may use")
    p.add_argument(
        "--from", dest="start_from", metavar="A", help="go on from this abstraction, scorecard or run folder"
    )
    p.add_argument("--out", type=Path, metavar="DIR", help="the run folder (default: a new one under runs/)")
    p.add_argument("--seed", type=at_least(0), metavar="N", help="the same seed finds the same program (default: 0)")
    p.add_argument(
        "--seconds", type=seconds, metavar="N", help="take this long at most, with the scoring (default: 240)"
    )
    p.add_argument("--memory", type=_gigabytes, metavar="GB", help="use this much at most (default: 2)")
    p.add_argument(
        "--workers",
        type=at_least(1),
        metavar="N",
        help="processes, on Linux; it changes no result (default: all cores)",
    )
    p.add_argument("--environment-at", metavar="ENDPOINT", help="a running environment server")
    add_client(p)
    add_json(p)


def _gigabytes(text: str) -> float:
    try:
        return seconds(text)
    except ArgumentTypeError:
        raise ArgumentTypeError(f"must be a number of gigabytes above 0, not {text!r}") from None
