"""Every command and option."""

from argparse import SUPPRESS, Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from asprl import limits

ENVIRONMENT_AT = "tcp://127.0.0.1:5555"
ABSTRACTION_AT = "tcp://127.0.0.1:5556"
_ENV = (
    "blocks:N, blocks-any:N, a Minigrid or Gymnasium id, grid:walls, grid:slip, grid:FILE, "
    "sokoban, sliding-puzzle, vacuum, FILE.lp or module:Class"
)
_BUILT_IN = "blocks, blocks-otterlo, minigrid-path, minigrid-rooms, minigrid-rooms-unrestricted, vacuum-nearest"
_A = f"{_BUILT_IN}, or a .lp or .carcass file"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\nSee `{self.prog} --help`.\n")


class _Version(Action):
    def __call__(self, parser: ArgumentParser, namespace: Namespace, *_: Any) -> None:
        from importlib.metadata import version

        print(f"asprl {version('asprl')}")
        parser.exit()


def parser() -> ArgumentParser:
    root = _Parser(
        prog="asprl",
        description="Reinforcement learning over abstractions written as Answer Set Programs.",
        epilog="Try: asprl train MiniGrid-DoorKey-8x8-v0",
    )
    root.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = root.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, handler: str, summary: str, parent: Any = commands) -> ArgumentParser:
        found: ArgumentParser = parent.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        found.set_defaults(handler=handler)
        return found

    _train(command("train", "train:train", "learn a policy, and leave a run folder"))
    _evaluate(command("evaluate", "evaluate:evaluate", "run a saved policy on new episodes"))
    _state(command("state", "state:state", "print a start state as facts"))
    _query(command("query", "query:query", "print the abstract state and actions of a state"))
    _check(command("check", "check:check", "find mistakes in an abstraction"))
    _explain(command("explain", "explain:explain", "show how an abstraction sees one state"))
    _covers(command("covers", "check:covers", "list the states or pairs that an abstract state or action covers"))
    _program(command("program", "program:program", "print an abstraction's ASP, or how it is solved"))
    _sweep(command("sweep", "sweep:sweep", "train every combination of settings in a file"))
    _reproduce(command("reproduce", "sweep:reproduce", "list or run the published studies"))
    _report(command("report", "report:report", "show runs as one HTML page"))
    services = command("serve", "", "run one service").add_subparsers(metavar="SERVICE", required=True)
    _serve_environment(command("environment", "serve:environment", "serve environments", services))
    _serve_abstraction(command("abstraction", "serve:abstraction", "serve abstractions and solves", services))
    _serve_worker(command("worker", "serve:worker", "add workers to an abstraction service", services))
    _keys(command("keys", "access:keys", "make keys for a server and its clients"))
    _ping(command("ping", "access:ping", "ask whether a server is ready"))
    _contract(command("contract", "access:contract", "test whether a server keeps to the protocol"))
    return root


def _train(p: ArgumentParser) -> None:
    p.add_argument("env", metavar="ENV", help=_ENV)
    add = p.add_argument_group("what to learn").add_argument
    add("--abstraction", metavar="A", help=f"none, {_A} (default: the best built-in for ENV)")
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
    add("--restart-at", type=_numbers(","), metavar="N,N", help="forget everything after these episodes")
    add("--init-from", metavar="DIR", help="go on from what this run learnt")
    add = p.add_argument_group("for q-learning and oasp").add_argument
    add("--alpha", type=float, metavar="X", help="the learning rate (default: 0.2)")
    add("--epsilon", type=float, metavar="X", help="the share of random actions (default: 0.1)")
    add("--gamma", type=float, metavar="X", help="the discount (default: 0.9)")
    add("--q0", type=float, metavar="X", help="the initial value (default: 0)")
    p.add_argument("--out", metavar="DIR", help="the run folder (default: a new one under runs/)")
    p.add_argument("--resume", action="store_true", help="start or continue the run in --out")
    _json(p)
    _wiring(p)


def _wiring(p: ArgumentParser) -> None:
    group = p.add_argument_group("where to run it; none of these changes a result")
    _solver(group)
    group.add_argument("--in-process", action="store_true", help="use no other process and no socket")
    group.add_argument("--environment-at", metavar="ENDPOINT", help="a running environment server")
    group.add_argument("--abstraction-at", metavar="ENDPOINT", help="a running abstraction service")
    group.add_argument(
        "--workers", type=_least(1), metavar="N", help="solver processes (default: 1, or 2 with --seeds)"
    )
    _client(group)


def _evaluate(p: ArgumentParser) -> None:
    p.add_argument("folder", metavar="DIR", help="a run folder")
    p.add_argument("--env", metavar="ENV", help="another size or layout (default: the run's)")
    p.add_argument("--episodes", type=_least(1), default=100, metavar="N", help="for each seed (default: 100)")
    p.add_argument("--replay", type=_numbers(":", 2), metavar="SEED:EPISODE", help="show one episode step by step")
    p.add_argument("--gif", type=Path, metavar="FILE", help="save the first episode, or that of --replay")
    _json(p)
    _wiring(p)


def _state(p: ArgumentParser) -> None:
    p.add_argument("env", metavar="ENV", help=_ENV)
    p.add_argument("--seed", type=_least(0), default=0, metavar="N", help="(default: 0)")
    p.add_argument("--episode", type=_least(1), default=1, metavar="N", help="(default: 1)")
    p.add_argument("--after", nargs="+", default=[], metavar="ACTION", help="take these actions first")


def _query(p: ArgumentParser) -> None:
    p.add_argument("abstraction", metavar="A", help=f"none, {_A}")
    p.add_argument("state", nargs="?", metavar="STATE.lp", help="as `asprl state` prints it (default: standard input)")
    p.add_argument(
        "--batch",
        metavar="FILE.jsonl",
        help='lines like {"state": [...], "actions": [...]}; - is standard input',
    )
    p.add_argument("--at", metavar="ENDPOINT", help="ask this service (default: solve here)")
    _solver(p)
    _client(p)
    _json(p)


def _check(p: ArgumentParser) -> None:
    p.add_argument("abstraction", metavar="A", help=f"none, {_A}")
    p.add_argument("--env", metavar="ENV", help="where it is meant to work (default: a built-in whose facts it reads)")
    p.add_argument("--states", type=_least(1), default=2000, metavar="N", help="how many to sample (default: 2000)")
    p.add_argument("--exact", action="store_true", help="list every state, and decide P1 to P5 and the homomorphism")
    p.add_argument("--run", metavar="DIR", help="the policy that --exact judges (default: learn one)")
    _solver(p)
    _json(p)


def _explain(p: ArgumentParser) -> None:
    p.add_argument("abstraction", metavar="A", help=_A)
    p.add_argument("state", metavar="STATE.lp", help="as `asprl state` prints it; - is standard input")
    p.add_argument("--env", metavar="ENV", help="the world that draws the state")
    p.add_argument("--run", metavar="DIR", help="show the values that this run learnt")


def _covers(p: ArgumentParser) -> None:
    p.add_argument("abstraction", metavar="A", help=_A)
    p.add_argument("label", metavar="LABEL", help="an abstract state")
    p.add_argument("action", nargs="?", metavar="ACTION", help="one of its abstract actions, to list pairs")
    p.add_argument("--env", metavar="ENV", required=True, help="a world small enough to list")
    p.add_argument("--overlapping", action="store_true", help="include the states that an earlier label takes")
    _json(p)


def _program(p: ArgumentParser) -> None:
    p.add_argument("abstraction", metavar="A", help=_A)
    p.add_argument("--complete", action="store_true", help="with the rules that the service adds")
    p.add_argument("--plan", action="store_true", help="instead, list the rules that go to clingo, and why")


def _sweep(p: ArgumentParser) -> None:
    p.add_argument("file", metavar="FILE.toml", type=Path)
    _sweeping(p)


def _reproduce(p: ArgumentParser) -> None:
    p.add_argument("name", nargs="?", metavar="NAME", help="a study (default: list them)")
    p.add_argument("--show", action="store_true", help="print the study's sweep file, to copy")
    _sweeping(p)


def _sweeping(p: ArgumentParser) -> None:
    p.add_argument("--out", type=Path, metavar="DIR", help="finished runs there are kept (default: runs/NAME)")
    p.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler (default: this machine's cores)")
    p.add_argument("--jobs", type=_least(1), metavar="N", help="runs at once on this machine (default: one a core)")
    p.add_argument("--quick", action="store_true", help="run at most 3 seeds of each")


def _report(p: ArgumentParser) -> None:
    p.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="run folders, or folders of them")
    p.add_argument("--out", type=Path, metavar="FILE", help="(default: report.html in the first DIR)")
    p.add_argument("--figures", choices=("svg", "pdf", "png"), help="also save each figure, beside the report")


def _serve_environment(p: ArgumentParser) -> None:
    p.add_argument("envs", nargs="*", metavar="ENV", help="files and classes to offer besides the built-ins")
    _listener(p, ENVIRONMENT_AT)
    p.add_argument("--abstraction-at", metavar="ENDPOINT", help="solves worlds in ASP (default: a private service)")
    _client(p)


def _serve_abstraction(p: ArgumentParser) -> None:
    p.add_argument("abstraction", nargs="?", metavar="A", help=f"the default program: {_A}")
    _listener(p, ABSTRACTION_AT)
    p.add_argument("--workers", type=_least(0), default=2, metavar="N", help="on this machine (default: 2)")
    _solver(p)
    p.add_argument(
        "--solve-seconds",
        type=_seconds,
        default=limits.SOLVE_SECONDS,
        metavar="S",
        help="for one state (default: %(default)g)",
    )
    p.add_argument(
        "--solve-megabytes",
        type=_least(16),
        default=limits.SOLVE_MEGABYTES,
        metavar="MB",
        help="for one state (default: %(default)d)",
    )


def _serve_worker(p: ArgumentParser) -> None:
    p.add_argument("--connect", default=ABSTRACTION_AT, metavar="ENDPOINT", help="the service (default: %(default)s)")
    p.add_argument("--workers", type=_least(1), default=1, metavar="N", help="(default: 1)")
    p.add_argument("--key", type=Path, metavar="FILE", help="a client's key, for a server with --keys")


def _keys(p: ArgumentParser) -> None:
    p.add_argument("folder", type=Path, metavar="FOLDER", help="for `asprl serve --keys`; made if it is missing")
    p.add_argument("clients", nargs="*", default=["client"], metavar="CLIENT", help="names to allow (default: client)")


def _ping(p: ArgumentParser) -> None:
    p.add_argument("endpoint", metavar="ENDPOINT")
    _client(p)


def _contract(p: ArgumentParser) -> None:
    p.add_argument("endpoint", metavar="ENDPOINT")
    p.add_argument("--env", default="blocks:3", help="what to open on an environment server (default: %(default)s)")
    p.add_argument("--key", type=Path, metavar="FILE", help="a client's key, for a server with --keys")


def _listener(p: ArgumentParser, default: str) -> None:
    p.add_argument("--bind", default=default, metavar="ENDPOINT", help="(default: %(default)s)")
    p.add_argument("--keys", type=Path, metavar="FOLDER", help="encrypt, and let in only the clients allowed there")
    p.add_argument("--private-network", action="store_true", help="bind beyond loopback without keys")
    p.add_argument("--descriptor", type=int, help=SUPPRESS)


def _client(p: Any) -> None:
    p.add_argument("--key", type=Path, metavar="FILE", help="a client's key, for servers with --keys")
    p.add_argument(
        "--wait",
        type=_seconds,
        metavar="S",
        help=f"for a silent server (default: 3 at first, then {limits.WAIT_SECONDS:g})",
    )


def _solver(p: Any) -> None:
    p.add_argument(
        "--solver",
        choices=("incremental", "clingo"),
        default="incremental",
        help="unless a running service is asked (default: incremental)",
    )


def _json(p: ArgumentParser) -> None:
    p.add_argument("--json", action="store_true", help="print the result as JSON")


def _least(least: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if not least <= int(text) < 2**32:
            raise ArgumentTypeError(f"must be at least {least} and below 2^32, not {text}")
        return int(text)

    return integer


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not float(text):
        raise ArgumentTypeError(f"must be a number of seconds above 0, not {text!r}")
    return float(text)


def _numbers(separator: str, count: int | None = None) -> Callable[[str], tuple[int, ...]]:
    def numbers(text: str) -> tuple[int, ...]:
        parts = [part.strip() for part in text.split(separator)]
        if not all(map(str.isdecimal, parts)) or count not in (None, len(parts)):
            raise ArgumentTypeError(f"must be like 1{separator}2, not {text!r}")
        return tuple(map(int, parts))

    return numbers
