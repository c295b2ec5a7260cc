"""The options of the commands that look at worlds and abstractions."""

from argparse import ArgumentParser

from asprl.cli.arguments.common import (
    ABSTRACTION_HELP,
    ENV_HELP,
    add_client,
    add_json,
    add_set,
    add_solver,
    at_least,
)


def state(p: ArgumentParser) -> None:
    p.add_argument("env", metavar="ENV", help=ENV_HELP)
    add_set(p)
    p.add_argument("--seed", type=at_least(0), default=0, metavar="N", help="(default: 0)")
    p.add_argument("--episode", type=at_least(1), default=1, metavar="N", help="(default: 1)")
    p.add_argument("--after", nargs="+", default=[], metavar="ACTION", help="take these actions first")
    p.add_argument("--abstraction", metavar="A", help="add what this abstraction remembers by then")


def query(p: ArgumentParser) -> None:
    p.add_argument("abstraction", metavar="A", help=f"none, {ABSTRACTION_HELP}")
    p.add_argument("state", nargs="?", metavar="STATE.lp", help="as `asprl state` prints it (default: standard input)")
    p.add_argument(
        "--batch",
        metavar="FILE.jsonl",
        help='lines like {"state": [...], "actions": [...]}; - is standard input',
    )
    p.add_argument("--at", metavar="ENDPOINT", help="ask this service (default: solve here)")
    add_solver(p)
    add_client(p)
    add_json(p)


def check(p: ArgumentParser) -> None:
    p.add_argument("abstraction", metavar="A", help=f"none, {ABSTRACTION_HELP}")
    p.add_argument("--env", metavar="ENV", help="where it is meant to work (default: a built-in whose facts it reads)")
    add_set(p)
    p.add_argument("--states", type=at_least(1), default=2000, metavar="N", help="how many to sample (default: 2000)")
    p.add_argument("--exact", action="store_true", help="list every state, and decide P1 to P5 and the homomorphism")
    p.add_argument("--run", metavar="DIR", help="the policy to judge (default: learn one)")
    p.add_argument("--no-verdict", action="store_true", help="only look for mistakes, which is quicker")
    add_solver(p)
    add_json(p)


def explain(p: ArgumentParser) -> None:
    p.add_argument("abstraction", metavar="A", help=ABSTRACTION_HELP)
    p.add_argument("state", metavar="STATE.lp", help="as `asprl state` prints it; - is standard input")
    p.add_argument("--env", metavar="ENV", help="the world that draws the state")
    add_set(p)
    p.add_argument("--run", metavar="DIR", help="show the values that this run learnt")


def covers(p: ArgumentParser) -> None:
    p.add_argument("abstraction", metavar="A", help=ABSTRACTION_HELP)
    p.add_argument("label", metavar="LABEL", help="an abstract state")
    p.add_argument("action", nargs="?", metavar="ACTION", help="one of its abstract actions, to list pairs")
    p.add_argument("--env", metavar="ENV", required=True, help="a world small enough to list")
    add_set(p)
    p.add_argument("--overlapping", action="store_true", help="include the states that an earlier label takes")
    add_json(p)


def program(p: ArgumentParser) -> None:
    p.add_argument("abstraction", metavar="A", help=ABSTRACTION_HELP)
    p.add_argument("--complete", action="store_true", help="with the rules that the service adds")
    p.add_argument("--plan", action="store_true", help="instead, list the rules that go to clingo, and why")
