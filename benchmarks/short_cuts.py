"""What each short cut is worth: how many times as long `asprl train` takes without it.

Each is switched off by one edit to a copy of the package. The episodes must stay the same.
"""

import compileall
import os
import shutil
import sys
from argparse import ArgumentParser
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from rows import heading, row
from speed import thesis_options, train

import asprl

EXAMPLES = Path(__file__).absolute().parent.parent / "examples"
DOOR_KEY = thesis_options("MiniGrid-DoorKey-8x8-v0", 80)
BLOCKS = thesis_options("blocks:20", 80)
OWN = ["own_worlds:Corridor", "--episodes", 1500]

SHORT_CUTS = {
    "Known steps": (
        ("wire/shortcuts/__init__.py", "known_steps.KnownStepsServer,", ""),
        [["Taxi-v4"], ["FrozenLake8x8-v1"], ["grid:slip"]],
    ),
    "Luck, a part of known steps": (
        (
            "wire/shortcuts/known_steps.py",
            "return False",
            "return False\n        if session.world.luck(1): return False",
        ),
        [["FrozenLake-v1"], ["FrozenLake8x8-v1"], ["grid:slip"]],
    ),
    "Foresight": (
        ("wire/shortcuts/__init__.py", "foresight.ForesightServer", ""),
        [["CartPole-v1", "--episodes", 400], ["MountainCar-v0", "--episodes", 300], ["Acrobot-v1", "--episodes", 150]],
    ),
    "Running ahead": (
        ("agent/loop.py", "None if self.constraints else", "None if True else"),
        [DOOR_KEY, thesis_options("blocks:5"), ["grid:slip"]],
    ),
    "Outlines": (
        ("experiments/launch/services.py", "if task.abstraction and not self.wiring.abstraction_at:", "if False:"),
        [thesis_options("blocks:200", 1), ["blocks:100", "--episodes", 20], ["blocks:50", "--episodes", 80]],
    ),
    "Polling": (
        ("wire/waiting.py", "if _load.has_spare_core:", "if False:"),
        [["blocks:20"], ["cafe/training", "--episodes", 250], OWN],
    ),
    "A solver without a broker": (
        ("experiments/launch/serving.py", "if listener.descriptor is not None:", "if False:"),
        [["blocks:5"], ["blocks:20"], ["blocks:50", "--episodes", 80]],
    ),
    "Several agents": (
        ("experiments/training/agents.py", "_MOST_BY_DEFAULT = 8", "_MOST_BY_DEFAULT = 1"),
        [BLOCKS, DOOR_KEY, thesis_options("MiniGrid-FourRooms-v0", 100)],
    ),
}


def copy_of_asprl(folder, edit=None):
    """Return a search path on which the copy comes first."""
    package = Path(shutil.copytree(Path(asprl.__file__).parent, folder / "asprl"))
    if edit:
        name, old, new = edit
        text = (package / name).read_text()
        if text.count(old) != 1:
            sys.exit(f"{name} no longer has the line that switches this short cut off.")
        (package / name).write_text(text.replace(old, new))
    compileall.compile_dir(package, quiet=1)
    return os.pathsep.join([str(folder), str(EXAMPLES)])


def slowdown(options, whole, without):
    seconds, _, episodes = train(*options, path=whole)
    slower, _, same = train(*options, path=without)
    if episodes != same:
        sys.exit(f"The episodes differ for {options}.")
    return slower / seconds


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SHORT_CUT", help=f"of {', '.join(SHORT_CUTS)} (default: all)")
    parser.add_argument("--repeats", type=int, default=1, help="give the median of so many pairs of runs")
    arguments = parser.parse_args()
    heading("Without", "Times as long")
    with TemporaryDirectory() as folder:
        whole = copy_of_asprl(Path(folder, "whole"))
        for number, name in enumerate(arguments.names or SHORT_CUTS):
            edit, commands = SHORT_CUTS[name]
            without = copy_of_asprl(Path(folder, str(number)), edit)
            cells = []
            for options in commands:
                ratio = median(slowdown(options, whole, without) for _ in range(arguments.repeats))
                cells.append(f"{ratio:.1f} on {options[0]}" + (" (20 seeds)" if "--seeds" in options else ""))
            row(name, ", ".join(cells))


if __name__ == "__main__":
    main()
