"""The options of the commands that learn and run policies."""

from argparse import ArgumentParser
from pathlib import Path

from asprl.cli.arguments.common import (
    ABSTRACTION_HELP,
    ENV_HELP,
    add_json,
    add_wiring,
    at_least,
    number_list,
)


def train(p: ArgumentParser) -> None:
    p.add_argument("env", metavar="ENV", help=ENV_HELP)
    add = p.add_argument_group("what to learn").add_argument
    add("--abstraction", metavar="A", help=f"none, {ABSTRACTION_HELP} (default: the best built-in for ENV)")
    add(
        "--learner",
        metavar="L",
        help="lambda-return (default with an abstraction), model-based (default without), q-learning or oasp",
    )
    add(
        "--episodes",
        type=int,
        metavar="N",
        help="for each seed (default: 300 for blocks and Minigrid, 3000 for the paper's grids, else mostly 1000)",
    )
    add("--seeds", type=int, metavar="K", help="how many independent learners (default: 1)")
    add("--seed", type=int, metavar="FIRST", help="the first learner's seed (default: 0)")
    add("--max-steps", type=int, metavar="N", help="the step limit of an episode (default: the environment's)")
    add(
        "--time-limit",
        metavar="bootstrap|terminal",
        help="whether that limit ends the MDP (default: bootstrap)",
    )
    add("--constraints", metavar="FILE.lp", help="rules that derive forbidden or forbidden(Action)")
    add("--restart-at", type=number_list(","), metavar="N,N", help="forget everything after these episodes")
    add("--init-from", metavar="DIR", help="go on from what this run learnt")
    add = p.add_argument_group("for q-learning and oasp").add_argument
    add("--alpha", type=float, metavar="X", help="the learning rate (default: 0.2)")
    add("--epsilon", type=float, metavar="X", help="the share of random actions (default: 0.1)")
    add("--gamma", type=float, metavar="X", help="the discount (default: 0.9)")
    add("--q0", type=float, metavar="X", help="the initial value (default: 0)")
    p.add_argument("--out", metavar="DIR", help="the run folder (default: a new one under runs/)")
    p.add_argument("--resume", action="store_true", help="start or continue the run in --out")
    add_json(p)
    add_wiring(p)


def evaluate(p: ArgumentParser) -> None:
    p.add_argument("folder", metavar="DIR", help="a run folder")
    p.add_argument("--env", metavar="ENV", help="another size or layout (default: the run's)")
    p.add_argument("--episodes", type=at_least(1), default=100, metavar="N", help="for each seed (default: 100)")
    p.add_argument("--replay", type=number_list(":", 2), metavar="SEED:EPISODE", help="show one episode step by step")
    p.add_argument("--gif", type=Path, metavar="FILE", help="save the first episode, or that of --replay")
    add_json(p)
    add_wiring(p)
