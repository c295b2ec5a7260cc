"""asprl check and asprl covers"""

from argparse import Namespace

from asprl.cli.output import parameters_of, print_json, print_result
from asprl.experiments import checking
from asprl.experiments.checking.coverage import covered


def check(arguments: Namespace) -> int:
    checked = checking.check(
        arguments.abstraction,
        arguments.env,
        arguments.exact,
        arguments.states,
        arguments.run,
        arguments.solver,
        set=parameters_of(arguments),
        verdict=not arguments.no_verdict,
    )
    print_result(checked, arguments)
    return checked.has_faults()


def covers(arguments: Namespace) -> None:
    asked = (arguments.abstraction, arguments.env, arguments.label, arguments.action, arguments.overlapping)
    for state, actions in covered(*asked, parameters_of(arguments)):
        for action in actions or [""]:
            if arguments.json:
                print_json(
                    {"state": state.all_facts(), "actions": state.actions} | ({"action": action} if action else {})
                )
            else:
                print(" ".join(state.all_facts()) + (f"  =>  {action}" if action else ""))
