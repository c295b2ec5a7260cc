"""Problems of a world that is played. Without a model, it is explored by acting."""

from collections.abc import Callable
from random import Random

from asprl.discovery.problems import Attempt, Problem, limits_for
from asprl.errors import AsprlError
from asprl.exploring import Explorer
from asprl.graphs import StateGraph
from asprl.listing import Model, list_states
from asprl.records import Episode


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
            try:
                return list_states([(1.0, self.start)], self._model(self._episode), limits_for(limit))
            except AsprlError as error:
                if error.code != "too_large":
                    raise
        return self._explorer.listing(self._episode, limits_for(limit))
