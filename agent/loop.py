"""The learning loop.

An episode is a generator: it yields a move and is sent the result. `Driver` advances many of them with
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
    """Play one episode. The guard, if any, takes away the actions that constraints forbid."""
    rng = which.random(purpose=1)
    learner.begin_episode(rng)
    _, seen = yield which
    assert seen is not None
    seen = guard.restrict(seen) if guard else seen
    total = 0.0
    steps = 0
    while True:
        abstract = learner.choose(seen)
        concrete = any_of(seen.view.actions[abstract], rng)
        outcome, successor = yield concrete
        total += outcome.reward
        steps += 1
        if guard:
            guard.note(seen.world_state, concrete, outcome.state)
            successor = successor and guard.restrict(successor)
        reward, duration = outcome.signal or (outcome.reward, 1.0)
        learner.update(Transition(seen, abstract, concrete, reward, successor, duration))
        if successor is None or outcome.truncated:
            learner.end_episode()
            return Result(total, steps, outcome.success)
        seen = successor


@dataclass(slots=True)
class _Seat:
    """A player, and what it waits for."""

    slot: int
    player: Player
    move: Episode | str | None = None
    """What the world is yet to be asked."""
    outcome: Outcome | None = None
    """What the world has answered, while the abstraction is yet to be asked."""
    state: State | None = None
    """That outcome's state with the memory added, unless it needs no view."""
    memory: Memory | None = None


@dataclass
class Driver:
    """Joins players to a world and an abstraction, and carries each episode's memory along."""

    environments: Environments
    observer: Observer
    constraints: Constraints | None = None
    bootstrap: bool = True
    """A time limit is outside the MDP, so by default the state where it strikes still has a value."""

    def drive(self, players: Sequence[Player], between: Callable[[], None] = lambda: None) -> None:
        """Step the players until all have ended, calling `between` before each round of requests."""
        seats = [_Seat(slot, player, next(player, None)) for slot, player in enumerate(players)]
        while seats := [seat for seat in seats if seat.move or seat.outcome]:
            between()
            self._ask_world([seat for seat in seats if seat.move])
            observations = iter(self.observer.observe([seat.state for seat in seats if seat.state]))
            for seat in seats:
                self._run_ahead(seat, next(observations) if seat.state else None)

    def _ask_world(self, seats: Sequence[_Seat]) -> None:
        outcomes = self.environments.play({seat.slot: seat.move for seat in seats if seat.move})
        if self.constraints:
            self.constraints.judge([outcome.state for outcome in outcomes])
        for seat, outcome in zip(seats, outcomes, strict=True):
            seat.move = None
            seat.outcome = outcome
            seat.state = self._to_observe(seat, outcome)

    def _run_ahead(self, seat: _Seat, seen: Observation | None) -> None:
        """Let a player go on through the steps and views that are known, so that requests carry only what is new."""
        outcome = seat.outcome
        assert outcome
        seat.outcome = seat.state = None
        while True:
            try:
                move = seat.player.send((outcome, seen))
            except StopIteration:
                return
            if not isinstance(move, str):
                seat.memory = None
                break
            if seen and seen.view.remember is not None:
                seat.memory = seat.memory or Memory()
                seat.memory.update(seen.view, move)
            # Constraints judge the new states of all players in one request, so with those nobody runs ahead.
            outcome = None if self.constraints else self.environments.play_known(seat.slot, move)
            if outcome is None:
                break
            state = self._to_observe(seat, outcome)
            seen = self.observer.known(state) if state else None
            if state and not seen:
                seat.outcome = outcome
                seat.state = state
                return
        seat.move = move

    def _to_observe(self, seat: _Seat, outcome: Outcome) -> State | None:
        if outcome.terminated or (outcome.truncated and not self.bootstrap):
            return None
        return seat.memory.recall(outcome.state) if seat.memory else outcome.state
