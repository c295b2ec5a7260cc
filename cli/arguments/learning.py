"""The options of the commands that learn and run policies."""

from argparse import ArgumentParser
from pathlib import Path

from asprl import limits
from asprl.agent.learners import DEFAULT, LEARNERS
from asprl.cli.arguments.common import (
    ABSTRACTION_HELP,
    ENV_HELP,
    add_json,
    add_set,
    add_vary,
    add_wiring,
    at_least,
    number_list,
    seconds,
)


def train(p: ArgumentParser) -> None:
    p.add_argument("env", metavar="ENV", help=ENV_HELP)
    add_set(p)
    add = p.add_argument_group("what to learn").add_argument
    add("--abstraction", metavar="A", help=f"none, {ABSTRACTION_HELP} (default: the best built-in for ENV)")
    add("--learner", metavar="L", help=f"{', '.join(LEARNERS)} (default: {DEFAULT})")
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
    add(
        "--constraints",
        metavar="FILE.lp",
        help="rules that derive forbidden or forbidden(Action) (default: those of --init-from; none drops them)",
    )
    add("--restart-at", type=number_list(","), metavar="N,N", help="forget everything after these episodes")
    add("--init-from", metavar="DIR", help="go on from what this run learnt")
    add = p.add_argument_group("the learner's constants").add_argument
    add("--gamma", type=float, metavar="X", help=f"the discount (default: {_defaults('gamma')})")
    add("--alpha", type=float, metavar="X", help=f"the learning rate (default: {_defaults('alpha')})")
    add("--epsilon", type=float, metavar="X", help=f"the share of random actions (default: {_defaults('epsilon')})")
    add("--q0", type=float, metavar="X", help=f"the initial value (default: {_defaults('q0')})")
    p.add_argument("--out", metavar="DIR", help="the run folder (default: a new one under runs/)")
    p.add_argument(
        "--resume",
        action="store_true",
        help="continue the run in --out, or without --out the one that this command left unfinished; else start it",
    )
    add_json(p)
    add_wiring(p).add_argument(
        "--agents",
        type=at_least(1),
        metavar="N",
        help="agent processes that share the seeds, also with --in-process (default: one for each core, up to 8)",
    )


def evaluate(p: ArgumentParser) -> None:
    p.add_argument("folder", metavar="DIR|PROGRAM.lp", help="a run folder, or a program to run as it is written")
    p.add_argument("--env", metavar="ENV", help="the world to play in (default: the run's)")
    add_set(p)
    add_vary(p)
    p.add_argument(
        "--against",
        action="append",
        metavar="B",
        help="also play a run, a program or module:function on the same episodes; repeat it for more",
    )
    p.add_argument(
        "--episodes",
        type=at_least(1),
        metavar="N",
        help="for each seed and problem (default: as many as the margin needs, or 1 for each PDDL problem)",
    )
    p.add_argument("--plans", type=Path, metavar="DIR", help="write NAME.plan for each PDDL problem that is solved")
    p.add_argument(
        "--seconds",
        type=seconds,
        metavar="S",
        help=f"for each episode in a set of problems (default: {limits.PROBLEM_SECONDS:g})",
    )
    p.add_argument("--out", type=Path, metavar="DIR", help="keep the result here for a report (default: in the run)")
    p.add_argument("--break-loops", action="store_true", help="try other actions where a concrete state recurs")
    p.add_argument("--replay", type=number_list(":", 2), metavar="SEED:EPISODE", help="show one episode step by step")
    p.add_argument("--gif", type=Path, metavar="FILE", help="save the first episode, or that of --replay")
    add_json(p)
    add_wiring(p)


def _defaults(option: str) -> str:
    return ", ".join(
        f"{entry.options[option]:g} for {name}" for name, entry in LEARNERS.items() if option in entry.options
    )
