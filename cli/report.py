"""asprl report"""

from argparse import Namespace

from asprl.cli.output import prepare_to_solve
from asprl.experiments.reports.report import report as write


def report(arguments: Namespace) -> None:
    prepare_to_solve()
    print(write(arguments.folders, arguments.out, arguments.figures))
