"""Looking for a scorecard, or going on from the user's."""

from collections.abc import Callable, Sequence
from functools import partial

from asprl.abstraction_service.completion import complete
from asprl.discovery.budget import Budget, Stopped
from asprl.discovery.language.relations import size
from asprl.discovery.scorecards.model import Knowledge
from asprl.discovery.scorecards.program import scorecard_text
from asprl.discovery.scorecards.search import ScorecardSearch, Workload
from asprl.discovery.stepping.search import SteppedSearch
from asprl.discovery.stepping.worlds import SteppedWorlds
from asprl.discovery.worlds.given import Given
from asprl.discovery.writing.building_blocks import paragraphs_for
from asprl.environment.simulated_sets import SimulatedSet
from asprl.experiments.discovering.candidates import SCORECARD_POLICY, Candidate
from asprl.experiments.discovering.inventory import Inventory
from asprl.experiments.discovering.scorecards.material import material_of
from asprl.experiments.discovering.scorecards.reading import UserProgram
from asprl.experiments.launch.services import Services
from asprl.experiments.task import Task
from asprl.terms import signature

WORKLOAD: Workload | None = None
"""Tests and benchmarks may set this, in place of the one that suits the world."""


def is_scorecard(text: str) -> bool:
    """A scorecard that is mixed with a list, or has a memory, is mended like any other abstraction."""
    completed = complete(text)
    defined = {signature(head.term) for head in completed.syntax.heads()}
    return completed.scores and not completed.remembers and defined.isdisjoint(completed.names.signatures())


def find_scorecards(
    task: Task,
    inventory: Inventory,
    given: Sequence[Given],
    services: Services,
    budget: Budget,
    say: Callable[[str], None],
) -> list[Candidate]:
    """Search until the work is done or the budget ends it, and return the best scorecard so far.

    If the task has a scorecard to start from, and the search has changed it, that is returned too, as it was.
    """
    seed = task.settings.seed or 0
    start = task.abstraction or ""
    own = [one for one in given if one.whole]
    users = UserProgram("\n".join([start, *[one.text for one in own]]))
    given_names = [name for one in own for name in one.shown]
    shown = list(dict.fromkeys([*UserProgram(start).outer_helpers, *given_names]))
    search: ScorecardSearch | SteppedSearch
    idle = search = ScorecardSearch(Knowledge(), seed, Workload(), say)
    try:
        material = budget.run(lambda: material_of(inventory, users, shown, services, seed))
        workload = WORKLOAD or material.workload
        if isinstance(material.simulations, SteppedWorlds):
            search = SteppedSearch(material.knowledge, seed, workload, say)
            budget.run(partial(search.run, material.simulations, budget))
        else:
            search = ScorecardSearch(material.knowledge, seed, workload, say)
            budget.run(partial(search.run, material.simulations, budget))
        ending = "time" if search.ran_out_of_time else "done"
    except Stopped as stop:
        ending = stop.reason

    reals = inventory.folder.real_facts() if isinstance(inventory.folder, SimulatedSet) else ()

    def candidate(of: ScorecardSearch | SteppedSearch, text: str) -> Candidate:
        [host] = paragraphs_for("", [Given(text, whole=True)])
        written = UserProgram(scorecard_text(of.best, of.lexicon, host, reals))
        return Candidate(
            kind="scorecard",
            program=written.text,
            policy=SCORECARD_POLICY,
            rules=sum([line.points != 0 for line in written.lines]),
            size=size(tuple([line.rule for line in of.best])),
            steps=search.steps,
            ending=ending,
            unused=[name for name in given_names if name not in written.needed()],
            is_users=bool(start) and text == users.text and all(line.name for line in of.best),
        )

    found = candidate(search, users.with_points(search.best) if search.stages else users.text)
    return [found, candidate(idle, users.text)] if start and not found.is_users else [found]
