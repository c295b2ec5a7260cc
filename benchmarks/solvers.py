"""Time both solvers on other people's ASP programs, in CPU seconds of all processes, compilation included.

A path is a file, or a folder to search. A file that has only facts is an instance for the other files of its folder.
The facts of a program become its state, and each later state lacks a different one of them.
"""

import re
import resource
import statistics
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from random import Random

from asprl import limits
from asprl.abstraction_service import syntax
from asprl.abstraction_service.backend import helper
from asprl.abstraction_service.solver import LocalSolver
from asprl.errors import AsprlError
from asprl.programs import read_program
from asprl.records import Program, State
from asprl.terms import show, signature


def programs(paths):
    """Yield each readable program's name, rules, shown signatures and facts."""
    files = [file for path in paths for file in (sorted(path.rglob("*.lp")) if path.is_dir() else [path])]
    read = {}
    for file in files:
        try:
            text = read_program(file)
            read[file] = text, syntax.parse(text)
        except AsprlError:
            continue
    for file, (text, parsed) in read.items():
        heads = [head for statement in parsed.statements for rule in statement.rules for head in rule.heads]
        if not heads:
            continue
        shown = re.findall(r"#show\s+(-?[a-z]\w*/\d+)", text) or [signature(heads[-1].term)]
        reads = {signature(atom.term) for atom in parsed.reads()}
        instances = [other for name, (_, other) in read.items() if name.parent == file.parent and not other.statements]
        given = next((other.facts for other in instances if reads & {signature(f) for f, _ in other.facts}), [])
        facts = [show(fact) for fact, _ in (*parsed.facts, *given)]
        if parsed.directives:
            yield file, Program(text, tuple(shown)), facts[len(parsed.facts) :]
        else:
            rules = [*parsed.definitions, *(statement.text for statement in parsed.statements)]
            yield file, Program("\n".join(rules), tuple(shown)), facts


def states_of(facts, count):
    rng = Random(0)
    dropped = [None, *(rng.choice(facts or [None]) for _ in range(count - 1))]
    return [State((*(f for f in facts if f != gone), f"step_number({n})")) for n, gone in enumerate(dropped)]


def cpu_seconds():
    used = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return sum(usage.ru_utime + usage.ru_stime for usage in used)


def run(kind, program, states, seconds):
    """Return the results of as many states as fit in the time, and their cost, without starting the first helper."""
    syntax.parse.cache_clear()
    syntax.checked_code.cache_clear()
    helper.dismiss()
    solver, results = LocalSolver(kind), []
    began = helper.call(time.process_time) + cpu_seconds()
    ends = time.monotonic() + seconds
    for state in states:
        try:
            results += solver.solve(program, [state])
        except AsprlError as error:
            results.append(error.code)
        if time.monotonic() > ends:
            break
    solver.close()
    return results, cpu_seconds() - began


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--states", type=int, default=200, help="for each program")
    parser.add_argument("--seconds", type=float, default=1, help="after which clingo is given no further state")
    parser.add_argument("--limit", type=float, default=limits.SOLVE_SECONDS, help="seconds for one state")
    arguments = parser.parse_args()
    limits.SOLVE_SECONDS = arguments.limit
    ratios, totals, disagreements = [], [0.0, 0.0], 0
    print("states   clingo  incremental  ratio  program")
    for name, program, facts in programs(arguments.paths):
        states = states_of(facts, arguments.states)
        right, plain = run("clingo", program, states, arguments.seconds)
        if {"time_limit", "memory_limit", "bad_program"} & set(right):
            continue
        found, fast = run("incremental", program, states[: len(right)], float("inf"))
        note = "" if found == right else "  THE ANSWERS DIFFER"
        disagreements += found != right
        ratios.append(fast / plain)
        totals = [totals[0] + plain, totals[1] + fast]
        print(f"{len(right):6} {plain:8.3f} {fast:12.3f} {ratios[-1]:6.2f}  {name}{note}", flush=True)
    print(
        f"{len(ratios)} programs took {totals[0]:.1f} s with clingo and {totals[1]:.1f} s with the incremental solver. "
        f"Its time over clingo's: median {statistics.median(ratios):.2f}, worst {max(ratios):.2f}. "
        f"{disagreements} disagreed."
    )
    return disagreements > 0


if __name__ == "__main__":
    sys.exit(main())
