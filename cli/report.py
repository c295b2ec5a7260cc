"""asprl report"""

from argparse import Namespace

from asprl.experiments.reports import page


def report(arguments: Namespace) -> None:
    print(page.report(arguments.folders, arguments.out, arguments.figures, seconds=arguments.seconds))
