"""asprl sweep and asprl reproduce"""

import sys
from argparse import Namespace

from asprl.cli.output import progress_bar
from asprl.experiments.printing import table
from asprl.experiments.sweeps import sweeping
from asprl.experiments.sweeps.sweep_file import STUDIES, read_sweep, study


def reproduce(arguments: Namespace) -> int:
    if arguments.name is None:
        print(table((path.stem, read_sweep(path).title) for path in sorted(STUDIES.glob("*.toml"))))
        print("\nRun one with `asprl reproduce NAME`. Add --quick for fewer seeds, or --show for its file.")
        return 0
    arguments.file = study(arguments.name)
    if arguments.show:
        print(arguments.file.read_text("utf-8"), end="")
        return 0
    return sweep(arguments)


def sweep(arguments: Namespace) -> int:
    with progress_bar("runs") as bar:
        swept = sweeping.sweep(
            arguments.file, arguments.out, arguments.scheduler, arguments.jobs, arguments.quick, bar.update
        )
    for failure in swept.failures():
        print(failure, file=sys.stderr)
    if not swept.folders:
        return 2
    print(swept)
    return 1 if swept.failures() else 0
