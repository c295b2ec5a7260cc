"""asprl program"""

from argparse import Namespace

from asprl.abstraction_service import library
from asprl.abstraction_service.completion import complete
from asprl.abstraction_service.incremental.clock import Unsupported
from asprl.abstraction_service.incremental.evaluate import IncrementalEngine
from asprl.programs import position


def program(arguments: Namespace) -> None:
    text = library.load(arguments.abstraction)
    completed = complete(text).program
    if not arguments.plan:
        print((completed.text if arguments.complete else text).strip())
        return
    try:
        units = IncrementalEngine(completed).units
    except Unsupported as cause:
        print(f"clingo solves the whole program for every state, because {cause}.")
        return
    joins = {node.line for unit in units if not unit.is_core for node in unit.nodes}
    print(f"{len(joins)} rules are evaluated incrementally.")
    for unit in (unit for unit in units if unit.is_core):
        if all("__asprl_tied" in node.text for node in unit.nodes):
            print("\nclingo is asked when abstract states of equal priority tie.")
            continue
        print("\nclingo solves these together, once for each new input that they read:")
        for node in unit.nodes:
            reason = node.reason or ("it tests a guess" if node.kind == "constraint" else "it is bound up with a guess")
            print(f"  {position(completed.text, node.line)}: {reason}\n      {node.text}")
