"""Every command. Their options are in the files beside this one."""

from argparse import Action, ArgumentParser, Namespace
from typing import Any, NoReturn

from asprl.cli.arguments import discovering, inspecting, learning, serving, sweeping


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\nSee `{self.prog} --help`.\n")


class _PrintVersion(Action):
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
    root.add_argument("--version", action=_PrintVersion, nargs=0, help="show the version and exit")
    commands = root.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, handler: str, summary: str, parent: Any = commands) -> ArgumentParser:
        found: ArgumentParser = parent.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        found.set_defaults(handler=handler)
        return found

    learning.train(command("train", "train:train", "learn a policy, and leave a run folder"))
    discovering.discover(command("discover", "discover:discover", "find an abstraction and its policy"))
    learning.evaluate(command("evaluate", "evaluate:evaluate", "run a saved policy on new episodes"))
    inspecting.state(command("state", "state:state", "print a start state as facts"))
    inspecting.query(command("query", "query:query", "print the abstract state and actions of a state"))
    inspecting.check(
        command("check", "check:check", "say whether an abstraction is good enough, and find its mistakes")
    )
    inspecting.explain(command("explain", "explain:explain", "show how an abstraction sees one state"))
    inspecting.covers(
        command("covers", "check:covers", "list the states or pairs that an abstract state or action covers")
    )
    inspecting.program(command("program", "program:program", "print an abstraction's ASP, or how it is solved"))
    sweeping.sweep(command("sweep", "sweep:sweep", "train every combination of settings in a file"))
    sweeping.reproduce(command("reproduce", "sweep:reproduce", "list or run the published studies"))
    sweeping.report(command("report", "report:report", "show runs as one HTML page"))
    services = command("serve", "", "run one service").add_subparsers(metavar="SERVICE", required=True)
    serving.serve_environment(command("environment", "serve:environment", "serve environments", services))
    serving.serve_abstraction(command("abstraction", "serve:abstraction", "serve abstractions and solves", services))
    serving.serve_worker(command("worker", "serve:worker", "add workers to an abstraction service", services))
    serving.keys(command("keys", "access:keys", "make keys for a server and its clients"))
    serving.ping(command("ping", "access:ping", "ask whether a server is ready"))
    serving.contract(command("contract", "access:contract", "test whether a server keeps to the protocol"))
    return root
