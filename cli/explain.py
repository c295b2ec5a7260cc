"""asprl explain"""

from argparse import Namespace

from asprl.cli.output import parameters_of
from asprl.experiments.checking import explanation


def explain(arguments: Namespace) -> None:
    asked = (arguments.abstraction, arguments.state, arguments.env, arguments.run)
    print(explanation.explain(*asked, set=parameters_of(arguments)))
