"""asprl state"""

from argparse import Namespace

from asprl.cli.output import parameters_of
from asprl.experiments import queries
from asprl.states import state_text


def state(arguments: Namespace) -> None:
    asked = (arguments.env, arguments.seed, arguments.episode, arguments.after)
    found = queries.state(*asked, set=parameters_of(arguments), abstraction=arguments.abstraction)
    print(state_text(found), end="")
