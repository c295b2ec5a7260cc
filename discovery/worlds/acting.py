"""Problems of a world that is played. Without a model, it is explored by acting."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from random import Random

from asprl.discovery.problems import Attempt, Problem, limits_for
from asprl.errors import AsprlError
from asprl.exploring import Explorer, History, Route
from asprl.graphs import StateGraph
from asprl.listing import Model, Outcomes, list_states
from asprl.records import Episode, State


class PlayedProblem(Problem):
    """One episode. `model` begins it in a world that can list its outcomes, if there is one."""

    def __init__(self, explorer: Explorer, episode: Episode, model: Callable[[Episode], Model] | None) -> None:
        self._explorer = explorer
        self._episode = episode
        self._model = model
        self.name = f"episode {episode.number}"
        self.start = explorer.play(episode).state

    def attempt(self, rng: Random) -> Attempt:
        self._explorer.play(self._episode)
        return self._explorer.play

    def listing(self, limit: int) -> StateGraph | None:
        if self._model:
            with _unless_too_large():
                return list_states([(1.0, self.start)], self._model(self._episode), limits_for(limit))
        return self._explorer.listing(self._episode, limits_for(limit))

    @property
    def is_sampled(self) -> bool:
        return self._explorer.has_chance

    def tried(self, state: State, route: Route, nearby: Callable[[State], bool]) -> dict[str, Outcomes]:
        if self._model:
            with _unless_too_large():
                model = self._model(self._episode)
                return {action: model(state, action) for action in state.actions}
        self._explorer.explore(state, History(self._episode, route), nearby)
        return {action: self._explorer.outcomes(state, action) for action in state.actions}


@contextmanager
def _unless_too_large() -> Iterator[None]:
    """Pass over a model's complaint that a step has too many outcomes, since acting can still sample them."""
    try:
        yield
    except AsprlError as error:
        if error.code != "too_large":
            raise
