"""How well does `discover --from` mend?

By default, one rule or condition of a built-in abstraction is deleted at random. A deletion counts if it still makes a
program and costs more than 5% of the return. It is repaired if, on new episodes, the mended policy is back within 5% of
the return that the whole abstraction gives.

With --grouped, a program that only groups a PDDL domain's actions by name is mended on the training problems of the
2023 planning competition, and tried on its larger ones beside plain discovery.
"""

import re
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from random import Random

import asprl
from asprl.abstraction_service import library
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


def repair_deletions(arguments):
    print("| Abstraction | Deleted | Whole | Damaged | Mended | Rules | Repaired |\n" + "| --- " * 7 + "|")
    outcomes = []
    for name in arguments.names or TASKS:
        env, cases, done = TASKS[name], list(deletions(name)), 0
        Random(arguments.seed).shuffle(cases)
        whole = learnt_score(env, name)
        for deleted, text in cases:
            text = declared(text, env)
            damaged = learnt_score(env, text)
            if damaged is None or damaged >= whole - 0.05 * abs(whole):
                continue
            with tempfile.TemporaryDirectory() as out:
                mended = asprl.discover(env, out, start_from=text, seconds=arguments.seconds, workers=arguments.workers)
                after = score(out)
            outcomes.append(after >= whole - 0.05 * abs(whole))
            figures = " | ".join(f"{value:.3g}" for value in (whole, damaged, after, len(mended.additions)))
            print(f"| {name} | `{deleted[:70]}` | {figures} | {'yes' if outcomes[-1] else 'no'} |", flush=True)
            if (done := done + 1) == arguments.cases:
                break
    print(f"\nRepaired {sum(outcomes)} of {len(outcomes)}.")


def grouped_by_name(domain):
    """Return a program with one label, and an abstract action for each of the domain's actions."""
    text = re.sub(r";.*", "", domain.read_text().lower())
    lines = ["cState(all,1).  cStateCovers(all,())."]
    for name, parameters in re.findall(r":action\s+(\S+)\s+:parameters\s*\((.*?)\)", text, re.DOTALL):
        name = name.replace("-", "_")
        action = f"{name}({','.join(f'X{number}' for number in range(parameters.count('?')))})".removesuffix("()")
        lines.append(f"cActionCovers({name},{action}) :- {action}.")
    return "\n".join(lines)


def solved(run, folder, arguments):
    problems = sorted((folder / "testing" / arguments.level).glob("*.pddl"))[arguments.stride - 1 :: arguments.stride]
    wiring = asprl.Wiring(in_process=True)
    results = [asprl.evaluate(run, problem, 1, wiring, seconds=arguments.seconds) for problem in problems]
    return f"{sum(result.success_rate == 1 for result in results)} of {len(problems)}"


def mend_groupings(arguments):
    print("| Domain | Rules added | Mended solves | Plain discovery solves |\n" + "| --- " * 4 + "|")
    limits = {"seconds": arguments.seconds, "workers": arguments.workers, "seed": arguments.seed}
    for name in arguments.names or sorted(file.parent.name for file in arguments.checkout.glob("*/domain.pddl")):
        folder = arguments.checkout / name
        training = folder / "training" / "easy"
        with tempfile.TemporaryDirectory() as out:
            mended = asprl.discover(training, f"{out}/a", start_from=grouped_by_name(folder / "domain.pddl"), **limits)
            cells = [name, len(mended.additions), solved(mended.folder, folder, arguments), ""]
            if not arguments.no_plain:
                cells[-1] = solved(asprl.discover(training, f"{out}/b", **limits).folder, folder, arguments)
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="of abstractions, or with --grouped of domains; by default all")
    parser.add_argument("--cases", type=int, default=10, help="deletions for each abstraction")
    parser.add_argument("--grouped", dest="checkout", type=Path, help="a checkout of ipc2023-learning/benchmarks")
    parser.add_argument("--level", choices=["easy", "medium", "hard"], default="medium")
    parser.add_argument("--stride", type=int, default=10, help="try every Nth test problem")
    parser.add_argument("--no-plain", action="store_true", help="leave out plain discovery")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=240, help="for each mending, and each test problem")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    (mend_groupings if arguments.checkout else repair_deletions)(arguments)


if __name__ == "__main__":
    main()
