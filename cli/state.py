"""asprl state"""

from argparse import Namespace

from asprl.cli.output import prepare_to_solve
from asprl.environment.session import Session
from asprl.experiments.launch.services import Services
from asprl.experiments.settings import Wiring
from asprl.records import Episode
from asprl.states import canonical, state_text


def state(arguments: Namespace) -> None:
    prepare_to_solve()
    with Services(Wiring(in_process=True), arguments.env) as services:
        session = Session(services.catalog.open(arguments.env))
        outcome = session.reset(Episode(arguments.seed, arguments.episode))
        for action in canonical(arguments.after):
            outcome = session.step(action)
    print(state_text(outcome.state), end="")
