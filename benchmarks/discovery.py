"""Discovery on the learning track of the 2023 planning competition, and on PDDLGym's domains.

Results are appended to OUT/results.jsonl, and a second run skips what is there. Times are CPU times.
"""

import gc
import json
import shutil
import subprocess
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from discovery_plans import plan_cost, renamed
from ledger import cpu

import asprl
from asprl.discovery.conditions import regression
from asprl.experiments.printing import table
from asprl.processes import relax_garbage_collection

LEVELS = ("easy", "medium", "hard")
SECONDS = 120
"""For a problem. The clock allows several times as much, so that a busy machine changes no result."""


class Results:
    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / "results.jsonl"
        self.rows = list(map(json.loads, self.path.read_text().splitlines())) if self.path.exists() else []

    def where(self, **keys):
        return [row for row in self.rows if all(row.get(key) == value for key, value in keys.items())]

    def add(self, **row):
        self.rows.append(row)
        with self.path.open("a") as file:
            print(json.dumps(row), file=file)


def learn(results, name, seed, training, arguments):
    """Return the run folder, or nothing if discovery refused the domain."""
    folder = arguments.out / f"{name}-{seed}"
    if not results.where(kind="learning", domain=name, seed=seed):
        shutil.rmtree(folder, ignore_errors=True)
        start = cpu()
        try:
            found = asprl.discover(training, folder, seed=seed, seconds=arguments.seconds, workers=arguments.workers)
            held_out = found.held_out and found.held_out.success_rate
            outcome = {"rules": found.rules, "ending": found.ending, "held_out": held_out, "wall": found.seconds}
        except asprl.AsprlError as error:
            outcome = {"rules": None, "ending": str(error)}
        results.add(kind="learning", domain=name, seed=seed, seconds=cpu() - start, **outcome)
    return folder if folder.exists() else None


def attempts(run, domain, problems, episodes=1, seconds=5 * SECONDS):
    """Yield each problem's attempts, their CPU time, and the plan if there is one."""
    gc.collect()  # The worlds of earlier calls would add up to gigabytes.
    with TemporaryDirectory() as name:
        folder, plans, clock = Path(name) / "problems", Path(name) / "plans", []
        folder.mkdir()
        for number, problem in enumerate(problems):
            (folder / f"p{number:04}.pddl").symlink_to(problem.absolute())
        tried = asprl.evaluate(
            run, folder, episodes, asprl.Wiring(in_process=True), set={"domain": str(domain)}, plans=plans,
            seconds=seconds, progress=lambda *_: clock.append(time.process_time()),
        ).problems  # fmt: skip
        for number, problem in enumerate(problems):
            first, plan = number * episodes, plans / f"p{number:04}.plan"
            text = plan.read_text() if plan.exists() else None
            yield problem, tried[first : first + episodes], clock[first + episodes] - clock[first], text


def chosen(arguments, name, level):
    problems = sorted((arguments.checkout / name / "testing" / level).glob("*.pddl"))
    return problems[arguments.stride - 1 :: arguments.stride]


def competition_domains(arguments):
    return arguments.domains or sorted(domain.parent.name for domain in arguments.checkout.glob("*/domain.pddl"))


def copy(arguments, files, name):
    """Return the files, or with --rename their copies, in which every name is changed."""
    if not arguments.rename:
        return files
    copies = [arguments.out / "renamed" / file.relative_to(arguments.checkout) for file in files]
    for file, new in zip(files, copies, strict=True):
        new.parent.mkdir(parents=True, exist_ok=True)
        new.write_text(renamed(file.read_text(), name))
    return copies


def record(results, arguments, name, seed, level, domain, problem, plan, seconds, ending):
    if plan is not None and plan_cost(domain.read_text(), problem.read_text(), plan) is None:
        sys.exit(f"The plan for {problem} is invalid.")
    bounds = json.loads((arguments.checkout / "solutions" / "upper_bounds.json").read_text())
    steps = None if plan is None or seconds > SECONDS else plan.count("(")
    score = min(1, bounds[f"{name}/testing/{level}/{problem.name}"] / steps) if steps else 0
    where = {"domain": name, "seed": seed, "level": level, "problem": problem.name}
    results.add(kind="problem", **where, steps=steps, score=score, seconds=seconds, ending=ending)


def pending(results, arguments, name, seed, level):
    done = {row["problem"] for row in results.where(kind="problem", domain=name, seed=seed, level=level)}
    return [problem for problem in chosen(arguments, name, level) if problem.name not in done]


def competition(arguments, results):
    for seed in arguments.seeds:
        for name in competition_domains(arguments):
            files = [
                arguments.checkout / name / "domain.pddl",
                *(arguments.checkout / name).glob("training/easy/*.pddl"),
            ]
            domain, training, *_ = copy(arguments, files, name)
            run = learn(results, name, seed, training.parent, arguments)
            for level in arguments.levels:
                problems = copy(arguments, pending(results, arguments, name, seed, level), name)
                for problem, (attempt,), seconds, plan in attempts(run, domain, problems) if run and problems else ():
                    record(results, arguments, name, seed, level, domain, problem, plan, seconds, attempt.ending)
    print_coverage(results)


def lama(arguments, results):
    """LAMA's first plan, within the same CPU time. --planner is Fast Downward's fast-downward.py."""
    for name in competition_domains(arguments):
        domain = (arguments.checkout / name / "domain.pddl").absolute()
        for level in arguments.levels:
            for problem in pending(results, arguments, name, "lama", level):
                with TemporaryDirectory() as folder:
                    limits = ["--overall-time-limit", f"{SECONDS}s", "--overall-memory-limit", "4G"]
                    command = [sys.executable, arguments.planner.absolute(), *limits, "--alias", "lama-first"]
                    start, path = cpu(), Path(folder) / "sas_plan"
                    ended = subprocess.run([*command, domain, problem.absolute()], cwd=folder, capture_output=True)
                    plan = path.read_text().partition(";")[0] if path.exists() else None
                ending = f"status {ended.returncode}"
                record(results, arguments, name, "lama", level, domain, problem, plan, cpu() - start, ending)
    print_coverage(results)


def print_coverage(results):
    def cells(rows):
        solved = [[row for row in rows if row["steps"] and row["level"] == level] for level in LEVELS]
        tried = [sum(row["level"] == level for row in rows) for level in LEVELS]
        hard = [row["seconds"] for row in solved[-1]]
        return [
            *(f"{len(some)}/{count}" for some, count in zip(solved, tried, strict=True)),
            f"{sum(map(len, solved))}/{len(rows)}",
            f"{sum(row['score'] for row in rows):.1f}",
            f"{median(hard):.1f}, {max(hard):.1f}" if hard else "",
        ]

    lines = [["Domain", "Seed", "Rules", "Learning s", *LEVELS, "Solved", "Score", "Hard s: median, most"]]
    for seed in dict.fromkeys(row["seed"] for row in results.rows):
        for name in sorted({row["domain"] for row in results.where(seed=seed)}):
            learnt = results.where(kind="learning", domain=name, seed=seed)
            learning = [learnt[0]["rules"], f"{learnt[0]['seconds']:.0f}"] if learnt else ["", ""]
            lines.append([name, seed, *learning, *cells(results.where(kind="problem", domain=name, seed=seed))])
        lines.append(["all", seed, "", "", *cells(results.where(kind="problem", seed=seed))])
    print(table(lines))


def pddlgym(arguments, results):
    """Learn from each domain's training folder, and try up to ten problems of its test folder."""
    root = arguments.checkout / "pddlgym" / "pddl"
    lines = [["Domain", "Seed", "Rules", "Learning s", "Ending", "Test episodes solved"]]
    for name in arguments.domains or sorted(folder.name.removesuffix("_test") for folder in root.glob("*_test")):
        for seed in arguments.seeds:
            run = learn(results, name, seed, root / name, arguments)
            problems, domain = sorted((root / f"{name}_test").glob("*.pddl")), root / f"{name}.pddl"
            if run and not results.where(kind="problem", domain=name, seed=seed):
                episodes = 20 if "(probabilistic" in domain.read_text() else 1
                sample = problems[:: -(-len(problems) // 10)]
                for problem, tries, seconds, _ in attempts(run, domain, sample, episodes):
                    where = {"domain": name, "seed": seed, "problem": problem.name, "seconds": seconds}
                    results.add(kind="problem", **where, endings=[one.ending for one in tries])
            (learnt,) = results.where(kind="learning", domain=name, seed=seed)
            endings = [one for row in results.where(kind="problem", domain=name, seed=seed) for one in row["endings"]]
            solved = f"{endings.count('solved')}/{len(endings)}"
            lines.append([name, seed, learnt["rules"], f"{learnt['seconds']:.0f}", learnt["ending"][:40], solved])
            print(*lines[-1], file=sys.stderr)
    print(table(lines))


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["competition", "lama", "pddlgym"])
    parser.add_argument("checkout", type=Path, help="of ipc2023-learning/benchmarks, or of tomsilver/pddlgym")
    parser.add_argument("--out", type=Path, required=True, help="one folder for each study and set of names")
    parser.add_argument("--domains", nargs="+")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--levels", nargs="*", choices=LEVELS, default=LEVELS)
    parser.add_argument("--stride", type=int, default=1, help="try every Nth test problem")
    parser.add_argument("--rename", action="store_true", help="change every name in the competition's files")
    parser.add_argument("--seconds", type=float, default=240, help="of wall time, for learning a domain")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--planner", type=Path)
    parser.add_argument("--no-waypoints", action="store_true", help="without the conditions on a thing's next place")
    arguments = parser.parse_args()
    if arguments.no_waypoints:
        patch.object(regression, "waypoints", lambda pool: []).start()
    relax_garbage_collection()
    {"competition": competition, "lama": lama, "pddlgym": pddlgym}[arguments.study](arguments, Results(arguments.out))


if __name__ == "__main__":
    main()
