"""asprl explain"""

from argparse import Namespace

from asprl.cli.output import prepare_to_solve, table
from asprl.environment.pictures import as_text
from asprl.experiments.checking import explanation
from asprl.states import read_state

_MOST_SHOWN = 12


def explain(arguments: Namespace) -> None:
    prepare_to_solve()
    state = read_state(arguments.state)
    picture, covers, view, values = explanation.explain(arguments.abstraction, state, arguments.env, arguments.run)
    print(as_text(picture) or " ".join(state.all_facts()))

    print("\nAbstract states that cover it. The lowest priority wins:")
    rows = [("", "State", "Priority", "Bindings")]
    for label, priority, bindings in covers:
        rows.append(("*" * (label == view.label), label, priority, _some(bindings, "; ")))
    print(table(rows))
    if view.tied:
        print("The program leaves several views of this state. The least is used.")

    print(f"\nAbstract actions of {view.label}:")
    known = values or {}
    best = max(known.values(), default=None)
    rows = [("", "Action", "Value" * bool(values), "Covers")]
    for abstract, group in view.actions.items():
        mark, value = ("*" * (known[abstract] == best), f"{known[abstract]:.4g}") if abstract in known else ("", "")
        rows.append((mark, abstract, value, _some(list(group), " ")))
    print(table(rows))
    if left := sorted(set(state.actions).difference(*view.actions.values())):
        print(f"Never taken, because nothing covers them: {_some(left, ' ')}")
    if arguments.run and not values:
        print(f"{arguments.run} never met this abstract state with these actions.")


def _some(items: list[str], separator: str) -> str:
    more = f" and {len(items) - _MOST_SHOWN:,} more" * (len(items) > _MOST_SHOWN)
    return separator.join(items[:_MOST_SHOWN]) + more
