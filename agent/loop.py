"""The learning loop.

An episode is a generator: it yields a move and is sent the result. `drive` advances many of them with
one message to each service, so the algorithm mentions neither batches nor sockets.
"""

from collections import defaultdict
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
from asprl.records import Episode, Outcome, State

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
        reward, duration = outcome.signal or (outcome.reward, 1.0)
        learner.update(Transition(seen, abstract, concrete, reward, successor, duration))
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
        play_known, known = self.environments.play_known, self.observer.known
        memories: dict[int, Memory] = defaultdict(Memory)
        arrivals: dict[int, tuple[Outcome, State | None]] = {}
        """By slot: a step that is yet to be observed, and the state to observe, if any."""

        def to_observe(slot: int, outcome: Outcome) -> State | None:
            if outcome.terminated or (outcome.truncated and not self.bootstrap):
                return None
            return memories[slot].recall(outcome.state) if slot in memories else outcome.state

        while moves or arrivals:
            between()
            outcomes = self.environments.play(moves)
            if self.constraints:
                self.constraints.judge([outcome.state for outcome in outcomes])
            for slot, outcome in zip(moves, outcomes, strict=True):
                arrivals[slot] = outcome, to_observe(slot, outcome)
            states = {slot: state for slot, (_, state) in arrivals.items() if state}
            observations = iter(self.observer.observe(list(states.values())))
            observed, arrivals, moves = arrivals, {}, {}
            for slot, (outcome, state) in observed.items():
                seen, send = next(observations) if state else None, players[slot].send
                try:
                    while isinstance(move := send((outcome, seen)), str):
                        if seen and seen.view.remember is not None:
                            memories[slot].update(seen.view, move)
                        if self.constraints or not (ahead := play_known(slot, move)):
                            moves[slot] = move
                            break
                        outcome, state = ahead, to_observe(slot, ahead)
                        seen = known(state) if state else None
                        if state and not seen:
                            arrivals[slot] = outcome, state
                            break
                    else:
                        memories.pop(slot, None)
                        moves[slot] = move
                except StopIteration:
                    pass
