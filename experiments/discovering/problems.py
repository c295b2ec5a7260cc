"""Worlds as the problems that discovery learns from."""

from collections.abc import Iterable

from asprl.discovery.problems import ModelledProblem, Problem
from asprl.discovery.tally import Tally
from asprl.discovery.worlds.acting import PlayedProblem
from asprl.environment.identity import Identity
from asprl.environment.problem_sets import RelationalWorld
from asprl.environment.world import ExactWorld, World
from asprl.experiments.launch.services import Services
from asprl.exploring import Explorer
from asprl.graphs import StateGraph
from asprl.listing import Model, Outcomes
from asprl.records import Episode, Outcome, State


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


class DrawnEpisodes:
    """The first episodes of one world, as problems. They are listed by its model if it has one, and else by acting."""

    def __init__(self, services: Services, world: Identity, seed: int) -> None:
        self.steps = Tally()
        """Those that were taken, or asked of the model."""
        self.problems: list[Problem] = []
        """Those that leave something to do."""
        self._seed = seed
        self._environments = services.environments(world=world)
        self._world = None if services.remote_world else services.catalog.open(world)
        self._explorer = Explorer(self.play, seed)

    def draw(self, count: int) -> None:
        model = self._model if isinstance(self._world, ExactWorld) else None
        for number in range(1, count + 1):
            problem = PlayedProblem(self._explorer, Episode(self._seed, number), model)
            if problem.start.actions:
                self.problems.append(problem)

    def play(self, move: Episode | str) -> Outcome:
        self.steps.add(isinstance(move, str))
        return self._environments.play({0: move})[0]

    def _model(self, episode: Episode) -> Model:
        world = self._world
        assert isinstance(world, ExactWorld)
        world.reset(episode)

        def outcomes(state: State, action: str) -> Outcomes:
            self.steps.add(1)
            return world.outcomes(state, action)

        return outcomes
