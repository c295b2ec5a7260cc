"""Does PDDL open as it is published? Tries folders of downward-benchmarks, pddl-instances, fond-domains and ASNets.

A folder opens if its problems are read, and the smallest can be started. Each folder that is refused is printed with
the cause, apart from those that need a feature which is refused by name.
"""

import re
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path

from asprl.environment.pddl import open_pddl
from asprl.environment.pddl.files import PddlText
from asprl.errors import AsprlError

UNSUPPORTED = re.compile(r": ([a-z ]+|this :metric) (are|is) not supported")


def folders(arguments):
    """Yield each collection's name, a folder, and the domains to try with it. None stands for no option."""
    if arguments.downward:
        for folder in with_pddl(arguments.downward):
            yield "downward-benchmarks", folder, [None]
    if arguments.instances:
        for folder in sorted(arguments.instances.glob("*/domains/*/")):
            yield "pddl-instances", folder, [None]
    if arguments.fond:
        for folder in with_pddl(arguments.fond):
            yield "fond-domains", folder, [None]
    if arguments.asnets:
        for folder in with_pddl(arguments.asnets / "problems"):
            if not all(part.is_domain() for path in PddlText.paths_in(folder) for part in PddlText(path).definitions()):
                yield "asnets", folder, [None, *domains_around(folder, arguments.asnets)]


def with_pddl(root):
    return sorted({path.parent for path in root.rglob("*.pddl")})


def domains_around(folder, root):
    """ASNets names the domain on the command line, and keeps it in a folder above or beside the problems."""
    for above in folder.parents:
        if above != root and above.is_relative_to(root):
            paths = [*PddlText.paths_in(above), *PddlText.paths_in(above, "*/*")]
            yield from (path for path in paths if PddlText(path).is_domain())


def try_folder(folder, domain, most):
    """Return how many problems were read."""
    world = open_pddl(str(folder), {"domain": str(domain)} if domain else {})
    problems = [problem for problem in world.by_size if not problem.domain_file.is_missing][:most]
    for problem in problems:
        _ = problem.content
        del problem.content
    world.start_of(problems[0])
    missing = sum(problem.domain_file.is_missing for problem in world.problems)
    if missing:
        print(f"{folder}\n    opens, but the checkout has no domain for {missing} of its problems.", flush=True)
    return len(problems)


def main(arguments):
    tally = Counter()
    for collection, folder, domains in folders(arguments):
        faults = []
        for domain in domains:
            try:
                tally[collection, "problems read"] += try_folder(folder, domain, arguments.smallest)
            except AsprlError as error:
                faults.append(str(error))
            else:
                tally[collection, "folders open, given their domain" if domain else "folders open"] += 1
                break
        else:
            feature = UNSUPPORTED.search(faults[0])
            tally[collection, f"folders refused for {feature[1]}" if feature else "folders refused otherwise"] += 1
            if not feature or arguments.verbose:
                print(f"{folder}\n    {faults[0]}", flush=True)
    for (collection, what), count in sorted(tally.items()):
        print(f"{collection:22}{count:7,} {what}")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--downward", type=Path, help="a checkout of aibasel/downward-benchmarks")
    parser.add_argument("--instances", type=Path, help="a checkout of potassco/pddl-instances")
    parser.add_argument("--fond", type=Path, help="a checkout of AI-Planning/fond-domains")
    parser.add_argument("--asnets", type=Path, help="a checkout of qxcv/asnets")
    parser.add_argument("--smallest", type=int, help="read only this many problems of each folder")
    parser.add_argument("--verbose", action="store_true", help="also print the folders that need other features")
    main(parser.parse_args())
