"""asprl query"""

import sys
from argparse import Namespace

from asprl.cli.output import print_json
from asprl.errors import AsprlError
from asprl.experiments.printing import table
from asprl.experiments.queries import batch_views, views
from asprl.experiments.settings import Wiring
from asprl.records import View
from asprl.states import read_state


def query(arguments: Namespace) -> None:
    if arguments.state and arguments.batch:
        raise AsprlError("Give a state file or --batch, not both.")
    if not arguments.state and not arguments.batch and sys.stdin.isatty():
        raise AsprlError("Give a state file, or pipe one in: asprl state blocks:5 | asprl query blocks")
    wiring = Wiring(arguments.solver, abstraction_at=arguments.at, key=arguments.key, wait=arguments.wait)
    if arguments.batch:
        found = batch_views(arguments.abstraction, arguments.batch, wiring)
    else:
        found = iter(views(arguments.abstraction, [read_state(arguments.state or "-")], wiring))
    told = False
    for view in found:
        if view.tied and not told:
            print("The program leaves several views of a state. The least is used.", file=sys.stderr)
            told = True
        if arguments.json or arguments.batch:
            print_json({"state": view.label, "actions": view.actions, **_memory_changes(view)})
        else:
            print(_worded(view))


def _memory_changes(view: View) -> dict[str, tuple[str, ...]]:
    return {} if view.remember is None else {"remember": view.remember, "forget": view.forget}


def _worded(view: View) -> str:
    actions = table((abstract, " ".join(group)) for abstract, group in view.actions.items())
    lines = [f"State: {view.label}", "Actions:", actions or "  none, because the state has no admissible(Action)"]
    lines += [f"{name.capitalize()}: {' '.join(terms)}" for name, terms in _memory_changes(view).items() if terms]
    return "\n".join(lines)
