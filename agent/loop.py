"""The learning loop.

An episode is a generator: it yields a move and is sent the result. `drive` advances many of them with
one message to each service, so the algorithm mentions neither batches nor sockets.
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from asprl.agent.choices import any_of
from asprl.agent.constraints import Constraints, Guard
from asprl.agent.learner import Actor
from asprl.agent.observation import Observation, Transition
from asprl.agent.observer import Observer
from asprl.memory import Memory
from asprl.protocols import Environments
from asprl.records import Episode, Outcome

Step = tuple[Outcome, Observation | None]
"""There is nothing to observe in a terminal state."""
Player = Generator[Episode | str, Step, None]


class Result(NamedTuple):
    total: float
    """The undiscounted return."""
    steps: int
    success: bool


def episode(which: Episode, learner: Actor, guard: Guard | None) -> Generator[Episode | str, Step, Result]:
    rng = which.random(purpose=1)
    learner.begin_episode(rng)
    _, seen = yield which
    assert seen is not None
    seen = guard.restrict(seen) if guard else seen
    total, steps = 0.0, 0
    while True:
        abstract = learner.choose(seen)
        concrete = any_of(seen.view.actions[abstract], rng)
        outcome, successor = yield concrete
        total, steps = total + outcome.reward, steps + 1
        if guard:
            guard.note(seen.world_state, concrete, outcome.state)
            successor = successor and guard.restrict(successor)
        learner.update(Transition(seen, abstract, concrete, outcome.reward, successor))
        if successor is None or outcome.truncated:
            learner.end_episode()
            return Result(total, steps, outcome.success)
        seen = successor


@dataclass
class Driver:
    environments: Environments
    observer: Observer
    constraints: Constraints | None = None
    bootstrap: bool = True
    """A time limit is outside the MDP, so by default the state where it strikes still has a value."""

    def drive(self, players: Sequence[Player], between: Callable[[], None] = lambda: None) -> None:
        """Step the players until all have ended, calling `between` before each round of requests.

        A player runs ahead through the steps and views that are known, so that requests carry only what is new.
        """
        moves = {slot: move for slot, player in enumerate(players) if (move := next(player, None)) is not None}
        bootstrap, play_known = self.bootstrap, self.environments.play_known
        observe, known = self.observer.observe, self.observer.known
        memories: dict[int, Memory] = {}
        while moves:
            between()
            outcomes = self.environments.play(moves)
            if self.constraints:
                self.constraints.judge([outcome.state for outcome in outcomes])
            states = {
                slot: memories[slot].recall(outcome.state) if slot in memories else outcome.state
                for slot, outcome in zip(moves, outcomes, strict=True)
                if not outcome.terminated and (bootstrap or not outcome.truncated)
            }
            observations = iter(observe(list(states.values()), list(states)))
            for slot, outcome in zip(list(moves), outcomes, strict=True):
                seen, send = next(observations) if slot in states else None, players[slot].send
                try:
                    while isinstance(move := send((outcome, seen)), str):
                        if seen and seen.view.remember is not None:
                            memories.setdefault(slot, Memory()).update(seen.view, move)
                        if self.constraints or not (ahead := play_known(slot, move)):
                            break
                        outcome = ahead
                        state = memories[slot].recall(outcome.state) if slot in memories else outcome.state
                        seen = None if outcome.terminated else known(state) or observe([state], [slot])[0]
                    else:
                        memories.pop(slot, None)
                    moves[slot] = move
                except StopIteration:
                    del moves[slot]
