"""How many built-in abstractions does `discover --from` repair, after one rule or condition is deleted at random?

A deletion counts if it still makes a program and costs more than 5% of the return. It is repaired if, on new
episodes, the mended policy is back within 5% of the return that the whole abstraction gives.
"""

import re
import tempfile
from argparse import ArgumentParser
from random import Random

import asprl
from asprl.abstraction_service import library
from asprl.experiments.mending import mend
from asprl.programs import code_of, statements

TASKS = {
    "blocks": "blocks:4",
    "vacuum-nearest": "vacuum",
    "minigrid-rooms": "MiniGrid-DoorKey-6x6-v0",
}


def conditions(body):
    """Split a body at the commas outside brackets."""
    parts, depth = [""], 0
    for character in body:
        depth += (character in "({") - (character in ")}")
        if character == "," and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return parts


def deletions(name):
    """Yield what is deleted, and the program without it."""
    code = code_of(library.load(name))
    for start, rule in statements(code):
        before, after = code[:start], code[start + len(rule) :]
        head, neck, body = rule[:-1].partition(":-")
        if not rule.startswith("#"):
            yield " ".join(rule.split()), before + after
        parts = conditions(body) if neck else []
        for number, part in enumerate(parts if len(parts) > 1 else ()):
            rest = ",".join(parts[:number] + parts[number + 1 :])
            yield f"{part.strip()} in {head.strip()}", f"{before}{head}:-{rest}.{after}"


def declared(text, env):
    """A deleted rule may leave a predicate that nothing defines, which train takes for a typo."""
    faults = [str(finding) for finding in asprl.check(text, env, states=1, verdict=False).findings]
    return text + "".join(f"\n#defined {name}." for name in re.findall(r"defines (\w+/\d+)", "".join(faults)))


def score(folder):
    return asprl.evaluate(folder, episodes=50).mean_return


def learnt_score(env, text):
    try:
        with tempfile.TemporaryDirectory() as out:
            asprl.train(env, out, abstraction=text, episodes=100, in_process=True)
            return score(out)
    except asprl.AsprlError as error:
        return float("-inf") if error.code == "no_action" else None


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("abstractions", nargs="*", default=list(TASKS))
    parser.add_argument("--cases", type=int, default=10, help="for each abstraction")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()
    print("| Abstraction | Deleted | Whole | Damaged | Mended | Rules | Repaired |\n" + "| --- " * 7 + "|")
    outcomes = []
    for name in arguments.abstractions:
        env, cases, done = TASKS[name], list(deletions(name)), 0
        Random(arguments.seed).shuffle(cases)
        whole = learnt_score(env, name)
        for deleted, text in cases:
            text = declared(text, env)
            damaged = learnt_score(env, text)
            if damaged is None or damaged >= whole - 0.05 * abs(whole):
                continue
            with tempfile.TemporaryDirectory() as out:
                rules, after = len(mend(env, text, out, arguments.seconds).additions), score(out)
            outcomes.append(after >= whole - 0.05 * abs(whole))
            figures = " | ".join(f"{value:.3g}" for value in (whole, damaged, after, rules))
            print(f"| {name} | `{deleted[:70]}` | {figures} | {'yes' if outcomes[-1] else 'no'} |", flush=True)
            if (done := done + 1) == arguments.cases:
                break
    print(f"\nRepaired {sum(outcomes)} of {len(outcomes)}.")


if __name__ == "__main__":
    main()
