"""Does discovery find general policies where actions have several outcomes?

`fond` takes AI-Planning/fond-domains, with the effects of a `oneof` equally likely. It learns on the smallest third of
each domain's problems, 15 at most, and runs the others. Some of those have no policy that always reaches the goal, and
some none that does so in time: a walk along a beam of n places succeeds once in 2^n tries.
`asnets` takes qxcv/asnets, with the problems that its experiments learn on and test on. Its paper (AAAI 2018) reaches
the goal in all 30 runs up to size 20 of triangle tireworld, 15 booths of cosanostra, and 35 blocks.

A problem counts as solved if all its episodes reach the goal. Each domain and seed adds a row to OUT/results.csv, and a
second run skips the rows that are there.
"""

import csv
import re
import resource
import shutil
import time
from argparse import ArgumentParser
from pathlib import Path

from rows import heading, row

import asprl
from asprl.environment.pddl import open_pddl
from asprl.processes import relax_garbage_collection

FEWEST_PROBLEMS, MOST_LEARNT_FROM = 6, 15
ASNETS = {
    "triangle-tireworld": ("little-thiebaux/interesting", "triangle-tire.pddl", [1, 2, 3], range(4, 21)),
    "cosanostra": ("mine/cosanostra", "cosanostra.pddl", range(1, 6), [*range(6, 16), *range(20, 51, 5)]),
    "probabilistic-blocks": ("mine/prob-bw-redux", "prob-bw.pddl", range(5, 10), range(15, 41, 5)),
}
"""The folder, the domain, and the sizes to learn on and to test on."""
ASNETS_NAME = re.compile(r"(?:triangle-tire-|cosanostra-n|prob_bw_n)(\d+)(?:_es[1-5])?$")
COLUMNS = ["domain", "seed", "rules", "ending", "learning_s", "tested", "solved", "goal_share", "largest", "testing_s"]


def cpu():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def fond_split(folder):
    """Some folders have a problem under two names, or one whose domain is not published."""
    found = [problem for problem in open_pddl(str(folder), {}).by_size if not problem.domain_file.is_missing]
    problems = list({(problem.file.identity, problem.domain_file.identity): problem for problem in found}.values())
    count = min(len(problems) // 3, MOST_LEARNT_FROM)
    return problems[:count], problems[count:]


def asnets_split(checkout, name):
    folder, domain, small, large = ASNETS[name]
    root = checkout / "problems" / folder
    parameters = {"domain": str(root / domain)}
    paths = [path for path in root.rglob("*.pddl") if ASNETS_NAME.match(path.stem) or path.stem.endswith("-small")]
    found = [problem for path in sorted(paths) for problem in open_pddl(str(path), parameters).problems]

    def of_sizes(sizes):
        return [one for size in sizes for one in found if int(ASNETS_NAME.search(one.name)[1]) == size]

    return of_sizes(small), of_sizes(large)


def written(problems, folder):
    """Return the files of the problems, each with its domain beside it."""
    folder.mkdir(parents=True)
    for number, problem in enumerate(problems):
        (folder / f"p{number:03}.pddl").write_text(problem.file.text())
        (folder / f"p{number:03}-domain.pddl").write_text(problem.domain_file.text())
    return [folder / f"p{number:03}.pddl" for number in range(len(problems))]


def measure(name, seed, arguments):
    folder = arguments.out / f"{name}-{seed}"
    shutil.rmtree(folder, ignore_errors=True)
    if arguments.study == "fond":
        training, testing = fond_split(arguments.checkout / "benchmarks" / name)
    else:
        training, testing = asnets_split(arguments.checkout, name)
    testing = testing[:: -arguments.stride][::-1]
    written(training, folder / "training")
    result = {"domain": name, "seed": seed, "tested": len(testing), "solved": 0, "goal_share": 0}
    start = cpu()
    try:
        found = asprl.discover(
            folder / "training", folder / "run", seed=seed, seconds=arguments.seconds, workers=arguments.workers
        )
    except asprl.AsprlError as error:
        return result | {"ending": str(error).splitlines()[0][:80], "learning_s": round(cpu() - start)}
    result |= {"rules": found.rules, "ending": found.ending, "learning_s": round(cpu() - start)}
    start = cpu()
    shares = [goal_share(folder / "run", path, arguments) for path in written(testing, folder / "testing")]
    solved = [problem.name for problem, share in zip(testing, shares, strict=True) if share == 1]
    result |= {"solved": len(solved), "largest": "".join(solved[-1:]), "testing_s": round(cpu() - start)}
    return result | {"goal_share": round(sum(shares) / len(shares), 3)}


def goal_share(run, problem, arguments):
    wiring = asprl.Wiring(in_process=True)
    attempts = asprl.evaluate(run, problem, arguments.episodes, wiring, seconds=arguments.episode_seconds).problems
    return sum(attempt.ending == "solved" for attempt in attempts) / len(attempts)


def domains(arguments):
    if arguments.study == "asnets":
        return list(ASNETS)
    folders = sorted((arguments.checkout / "benchmarks").glob("*/"))
    return [folder.name for folder in folders if len(list(folder.glob("*.pddl"))) > FEWEST_PROBLEMS]


def results_in(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["fond", "asnets"])
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="one folder for each study and set of options")
    parser.add_argument("--domains", nargs="+")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--episodes", type=int, default=30, help="for each problem")
    parser.add_argument("--stride", type=int, default=1, help="run every Nth problem, from the largest down")
    parser.add_argument("--seconds", type=float, default=240, help="of wall time, for learning a domain")
    parser.add_argument("--episode-seconds", type=float, default=120, help="of wall time")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    relax_garbage_collection()
    path = arguments.out / "results.csv"
    if not path.exists():
        arguments.out.mkdir(parents=True, exist_ok=True)
        path.write_text(",".join(COLUMNS) + "\n")
    done = {(result["domain"], int(result["seed"])) for result in results_in(path)}
    for seed in arguments.seeds:
        for name in arguments.domains or domains(arguments):
            if (name, seed) not in done:
                result = measure(name, seed, arguments)
                with path.open("a", newline="") as file:
                    csv.DictWriter(file, COLUMNS).writerow(result)
    heading(*COLUMNS)
    for result in results_in(path):
        row(*result.values())


if __name__ == "__main__":
    main()
