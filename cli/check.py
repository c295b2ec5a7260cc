"""asprl check and asprl covers"""

from argparse import Namespace

from asprl.cli.output import prepare_to_solve, print_json, table
from asprl.errors import AsprlError
from asprl.experiments import checking
from asprl.experiments.checking import Checked
from asprl.experiments.checking.coverage import covered

_MEANINGS = {
    "P1": "the same rewards and abstract successors",
    "P2": "the same values under every policy",
    "P3": "the same optimal values",
    "P4": "one optimal action, of the same value",
    "P5": "one optimal action: an optimal policy is representable",
    "homomorphism": "P1, and each action in exactly one abstract action",
}


def check(arguments: Namespace) -> int:
    if arguments.run and not arguments.exact:
        raise AsprlError("--run names the policy that --exact judges, so it needs --exact.")
    prepare_to_solve()
    checked = checking.check(
        arguments.abstraction,
        arguments.env,
        arguments.exact,
        arguments.states,
        arguments.run,
        arguments.solver,
    )
    if arguments.json:
        print_json(checked)
        return checked.has_faults()
    for finding in checked.findings:
        print(finding)
    faults = sum(finding.level == "fault" for finding in checked.findings)
    tried = f", on {checked.sampled:,} states of {checked.env}" if checked.sampled else ""
    advice = ". Give --env to check it against a world" * (checked.env is None and not faults)
    print(f"{_count(faults, 'fault')} and {_count(len(checked.findings) - faults, 'note')}{tried}{advice}.")
    if checked.states:
        _print_exact(checked)
    return checked.has_faults()


def covers(arguments: Namespace) -> None:
    prepare_to_solve()
    found = covered(arguments.abstraction, arguments.env, arguments.label, arguments.action, arguments.overlapping)
    for state, actions in found:
        for action in actions or [""]:
            if arguments.json:
                print_json(
                    {"state": state.all_facts(), "actions": state.actions} | ({"action": action} if action else {})
                )
            else:
                print(" ".join(state.all_facts()) + (f"  =>  {action}" if action else ""))


def _print_exact(checked: Checked) -> None:
    print(
        f"\n{checked.states:,} states and {checked.pairs:,} pairs become {checked.abstract_states:,} abstract states "
        f"and {checked.abstract_pairs:,} pairs: {checked.pairs / checked.abstract_pairs:.3g} times fewer pairs."
    )
    best, learnt = checked.optimal_return or 0.0, checked.learnt_return or 0.0
    loss = round(best - learnt, 6) + 0  # Adding 0 turns -0 into 0.
    print(f"The optimal return is {best:.4g}. A learnt greedy policy gets {learnt:.4g}, and loses {loss:.3g}.")
    print(f"\nWithin each abstract state, with a discount of {checked.gamma:g}:")
    words = {True: "holds", False: "fails", None: "undecided"}
    print(table((name, words[verdict], _MEANINGS[name]) for name, verdict in checked.properties.items()))
    examples = checked.counterexamples
    for name, example in examples.items():
        sharing = [other for other in examples if examples[other] is example]
        if name == sharing[0]:
            print(f"\nAgainst {' and '.join(sharing)}: {example.reason}.")
            for witness in example.witnesses:
                print(f"  {' '.join(witness.state)}\n      {', '.join(filter(None, (witness.action, witness.detail)))}")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
