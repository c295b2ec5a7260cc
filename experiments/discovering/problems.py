"""Worlds as the problems that discovery learns from."""

from collections.abc import Iterable, Iterator
from functools import partial

from asprl.discovery.problems import ModelledProblem, Problem
from asprl.discovery.worlds.acting import PlayedProblem
from asprl.environment.problem_sets import RelationalWorld
from asprl.environment.world import ExactWorld, World
from asprl.experiments.launch.services import Services
from asprl.exploring import Explorer
from asprl.graphs import StateGraph
from asprl.listing import Model, Outcomes
from asprl.records import Episode, Outcome, State

DRAWN_PROBLEMS = 48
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
        self._listed_ahead: dict[int, StateGraph | None] = {}

    def outcomes(self, state: State, action: str) -> Outcomes:
        return self.world.outcomes(state, action)

    def variant(self, facts: Iterable[str], fixed: Iterable[str]) -> Problem:
        return RelationalProblem(self.world, self.name, self.world.state_of(facts, frozenset(fixed)))

    def listing(self, limit: int) -> StateGraph | None:
        if limit in self._listed_ahead:
            return self._listed_ahead.pop(limit)
        return self.world.listing(self.start, limit)

    def list_ahead(self, limit: int) -> StateGraph | None:
        """Return a listing, and keep it for the search, which would otherwise make it again."""
        self._listed_ahead[limit] = self.listing(limit)
        return self._listed_ahead[limit]


def local_world(services: Services) -> World | None:
    """Open the world here. A server that alone has the files can only draw episodes."""
    path = services.world.path
    return services.open() if not services.remote_world or (path and path.exists()) else None


def relational_world(services: Services) -> RelationalWorld | None:
    world = local_world(services)
    return world if isinstance(world, RelationalWorld) else None


def drawn_episodes(services: Services, seed: int) -> Iterator[Problem]:
    """Yield a world's first episodes as problems. They are listed by its model if it has one, and else by acting."""
    environments = services.environments()

    def play(move: Episode | str) -> Outcome:
        return environments.play({0: move})[0]

    explorer = Explorer(play, seed)
    world = None if services.remote_world else services.open()
    model = partial(_model_of, world) if isinstance(world, ExactWorld) else None
    for number in range(1, DRAWN_PROBLEMS + 1):
        yield PlayedProblem(explorer, Episode(seed, number), model)


def _model_of(world: ExactWorld, episode: Episode) -> Model:
    world.reset(episode)
    return world.outcomes
