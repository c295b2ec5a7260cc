"""`asprl discover` in worlds that can be stepped in many states at once, where it looks for a scorecard."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from asprl.abstraction_service.completion import complete
from asprl.agent.policy import Decision, Policy
from asprl.discovery.budget import Budget, Stopped
from asprl.discovery.language.relations import closure
from asprl.discovery.scorecards.model import knowledge_of
from asprl.discovery.scorecards.program import scorecard_text
from asprl.discovery.scorecards.search import ScorecardSearch, Workload
from asprl.discovery.search import Found
from asprl.discovery.worlds.given import Given
from asprl.discovery.writing.building_blocks import paragraphs_for
from asprl.environment.simulated_sets import SimulatedSet
from asprl.experiments.discovering.problems import local_world
from asprl.experiments.discovering.scorecards.reading import UserProgram
from asprl.experiments.launch.services import Services
from asprl.terms import signature

MOST_PROBLEMS = 5
"""Of a set, only this many of the smallest are learnt from. Each takes its own share of the work."""
WORKLOAD = Workload()
TOP = "top"
POLICY = Policy({(TOP, (TOP,)): Decision({TOP: 1.0}, {}, 0)})
"""A scorecard alone has one label and one abstract action."""


def simulated_world(services: Services, start: str | None) -> SimulatedSet | None:
    """Return the world if it calls for a scorecard, unless the program to `start` from is something else."""
    world = local_world(services)
    return world if isinstance(world, SimulatedSet) and (not start or _is_scorecard(start)) else None


def _is_scorecard(text: str) -> bool:
    """A scorecard that is mixed with a list, or has a memory, is mended like any other abstraction."""
    completed = complete(text)
    defined = {signature(head.term) for head in completed.syntax.heads()}
    return completed.scores and not completed.remembers and defined.isdisjoint(completed.names.signatures())


def find_scorecard(
    world: SimulatedSet,
    start: str | None,
    given: Sequence[Given],
    seed: int,
    budget: Budget,
    say: Callable[[str], None],
) -> Found:
    """Search until the work is done or the budget ends it, and return the best program so far."""
    users = UserProgram("\n".join([start or "", *[one.text for one in given]]), world.hidden_facts())
    shown = [name for one in given for name in one.shown if name in users.signatures]
    helpers = {name: users.helper(name) for name in (users.signatures if start else shown)}
    knowledge = replace(knowledge_of(world.logic()), given=list(helpers.values()), scorecard=users.scorecard)
    search = ScorecardSearch(knowledge, seed, WORKLOAD, say)
    ending = "done"
    members = world.smallest_first()[:MOST_PROBLEMS]
    if len(members) < len(world.members()):
        say(f"learning from the smallest: {', '.join([member.name for member in members])}")
    try:
        budget.run(lambda: search.run(list(map(world.simulation, members))))
    except Stopped as stop:
        ending = stop.reason
    rules = tuple([line.rule for line in search.best])
    read = set(closure([literal.relation for rule in rules for literal in rule.conditions]))
    [host] = paragraphs_for("", [Given(users.with_points(search.best), whole=True)])
    program = scorecard_text(search.best, search.stages, search.lexicon, host)
    unused = [name for name in shown if helpers[name] not in read]
    return Found(rules, wants_success=False, program=program, unused=unused, ending=ending)
