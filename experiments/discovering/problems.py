"""Worlds as the problems that discovery learns from."""

from collections.abc import Callable, Iterable
from functools import partial

from asprl.discovery.problems import ModelledProblem, Problem
from asprl.discovery.worlds.acting import PlayedProblem
from asprl.environment.problem_sets import RelationalWorld
from asprl.environment.world import ExactWorld
from asprl.errors import AsprlError
from asprl.experiments.launch.services import Services
from asprl.exploring import Explorer
from asprl.graphs import StateGraph
from asprl.listing import Model, Outcomes
from asprl.records import Episode, Outcome, State

MAX_PROBLEMS = 200
"""Of a set of problems, only this many of the smallest are used."""
MAX_WORDS = 20_000
"""No problem is used whose file has more words, unless all do."""
DRAWN_PROBLEMS = 60
"""How many episodes are drawn from a world that is no set of problems."""


class RelationalProblem(ModelledProblem):
    """A start state in a world whose rules hold for any objects."""

    can_be_cut = declares_goals = is_open_ended = True

    def __init__(self, world: RelationalWorld, name: str, start: State) -> None:
        self.world = world
        self.name = name
        self.start = start
        self.constants = world.constants
        self.ignored = world.bookkeeping

    def outcomes(self, state: State, action: str) -> Outcomes:
        return self.world.outcomes(state, action)

    def variant(self, facts: Iterable[str], fixed: Iterable[str]) -> Problem:
        return RelationalProblem(self.world, self.name, self.world.state_of(facts, frozenset(fixed)))

    def listing(self, limit: int) -> StateGraph | None:
        return self.world.listing(self.start, limit)


def problems_of(services: Services, seed: int, check: Callable[[], None]) -> list[Problem]:
    """Return the world's problems that leave something to do. Those of a set come smallest first."""
    path = services.world.path
    # A server that alone has the files can only draw problems at random.
    world = services.open() if not services.remote_world or (path and path.exists()) else None
    if isinstance(world, RelationalWorld):
        problems = _smallest_members(world)
    else:
        exact = world if isinstance(world, ExactWorld) and not services.remote_world else None
        problems = _drawn_episodes(services, exact, seed, check)
    problems = [problem for problem in problems if problem.start.actions]
    if not problems:
        name = services.world.short_name
        raise AsprlError(f"No problem of {name} has an action to take at its start, so there is nothing to learn from.")
    return problems


def _smallest_members(world: RelationalWorld) -> list[Problem]:
    members = world.smallest_first()
    small = [member for member in members if member.size <= MAX_WORDS] or members[:1]
    return [RelationalProblem(world, member.name, world.first_state(member)) for member in small[:MAX_PROBLEMS]]


def _drawn_episodes(
    services: Services, exact: ExactWorld | None, seed: int, check: Callable[[], None]
) -> list[Problem]:
    environments = services.environments()

    def play(move: Episode | str) -> Outcome:
        return environments.play({0: move})[0]

    explorer = Explorer(play, seed, check)
    model = partial(_model_of, exact, check) if exact else None
    return [PlayedProblem(explorer, Episode(seed, number + 1), model) for number in range(DRAWN_PROBLEMS)]


def _model_of(world: ExactWorld, check: Callable[[], None], episode: Episode) -> Model:
    world.reset(episode)

    def outcomes(state: State, action: str) -> Outcomes:
        check()
        return world.outcomes(state, action)

    return outcomes
