"""asprl state"""

from argparse import Namespace

from asprl.cli.output import parameters_of
from asprl.experiments import queries
from asprl.states import state_text


def state(arguments: Namespace) -> None:
    found = queries.state(
        arguments.env, arguments.seed, arguments.episode, arguments.after, set=parameters_of(arguments)
    )
    print(state_text(found), end="")
