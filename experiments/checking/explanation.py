"""How an abstraction sees one state: the Python form of `asprl explain`."""

from typing import NamedTuple

from asprl.abstraction_service import library
from asprl.environment.pictures import Picture, picture_of
from asprl.experiments.checking.coverage import Cover, Inspector
from asprl.experiments.launch.services import Services
from asprl.experiments.launch.task import require_same_abstraction, saved_policy
from asprl.experiments.runs.folder import Run
from asprl.experiments.settings import Wiring
from asprl.records import Episode, State, View


class Explanation(NamedTuple):
    picture: Picture
    covers: list[Cover]
    view: View
    values: dict[str, float] | None
    """What the run's first seed learnt for this view, if it ever met it."""


def explain(abstraction: str, state: State, env: str | None = None, folder: str | None = None) -> Explanation:
    text = library.load(abstraction)
    run = Run(folder) if folder else None
    if run:
        require_same_abstraction(run, abstraction, text)
    env = env or (run.settings.env if run else None)
    with Services(Wiring(in_process=True), env or "") as services:
        inspector = Inspector(text, services.solver())
        [view] = inspector.abstractor.abstract([state])
        picture = picture_of(state)
        if env and not picture:
            world = services.catalog.open(env)
            world.reset(Episode(0, 1))
            picture = world.picture(state)
        decision = saved_policy(run).rows.get((view.label, tuple(view.actions))) if run else None
        return Explanation(picture, inspector.covers(state, view.label), view, decision.values if decision else None)
