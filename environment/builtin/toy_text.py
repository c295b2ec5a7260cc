"""Gymnasium's Taxi, FrozenLake and CliffWalking, with names for what they observe. X counts right, Y down."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from asprl.environment.gymnasium_world import GymnasiumWorld
from asprl.environment.pictures import Picture, symbol
from asprl.environment.world import ExactWorld
from asprl.environment.wrappers import Recorder, rewrapped
from asprl.records import Episode, Outcome, State


class _ToyText(GymnasiumWorld, ExactWorld):
    """These publish their transition tables."""

    has_goal = True

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.env = env.unwrapped
        self.action_predicates = tuple(f"{action}/0" for action in self.actions)
        self.predicates += self.action_predicates
        self._facts = [tuple(self.spell(code)) for code in range(self.env.observation_space.n)]
        self._codes = {frozenset(facts): code for code, facts in enumerate(self._facts)}
        is_fickle = getattr(self.env, "fickle_passenger", False)
        self.deterministic = type(self.env).__module__.startswith("gymnasium.") and not is_fickle
        chances = {tuple([end[0] for end in ends]) for row in self.env.P.values() for ends in row.values()}
        self._thresholds = sorted({float(bound) for own in chances if len(own) > 1 for bound in np.cumsum(own)})

    def luck(self, steps: int) -> list[int]:
        """Each step draws one number, and its outcome depends only on which sums of chances that lies between."""
        if not self._thresholds:
            return []
        generator = self.env.np_random
        state, draws = generator.bit_generator.state, generator.random(steps)
        generator.bit_generator.state = state
        return [bisect_right(self._thresholds, draw) for draw in draws.tolist()]

    def spell(self, observation: int) -> Iterable[str]:
        y, x = divmod(observation, len(self.map()[0]))
        return [f"at({x},{y})"]

    def map(self) -> list[str]:
        return ["".join(cell.decode() for cell in row) for row in self.env.desc]

    def facts(self, observation: Any) -> Iterable[str]:
        return self._facts[int(observation)]

    def starts(self, episode: Episode) -> Iterable[tuple[float, State]]:
        return [(float(p), self.state(code)) for code, p in enumerate(self.env.initial_state_distrib) if p]

    def outcomes(self, state: State, action: str) -> Sequence[tuple[float, Outcome]]:
        table = self.env.P[self._codes[frozenset(state.facts)]][self.codes[action]]
        return [(p, self.outcome(code, float(reward), bool(ended))) for p, code, reward, ended in table]

    def picture(self, state: State) -> Picture:
        code = self._codes.get(frozenset(state.facts))
        return [] if code is None else self.draw(code)

    def draw(self, observation: int) -> Picture:
        signs = str.maketrans("FSH", "..~")
        tiles = [symbol(x, y, c) for y, row in enumerate(self.map()) for x, c in enumerate(row.translate(signs))]
        y, x = divmod(observation, len(self.map()[0]))
        return [*tiles, symbol(x, y, "@")]


class FrozenLake(_ToyText):
    predicates = ("at/2",)
    actions = ("left", "down", "right", "up")


class CliffWalking(_ToyText):
    predicates = ("at/2",)
    actions = ("up", "right", "down", "left")

    def map(self) -> list[str]:
        return [*["F" * 12] * 3, "S" + "H" * 10 + "G"]

    def succeeded(self, reward: float, terminated: bool) -> bool:
        return terminated


class Taxi(_ToyText):
    predicates = ("at/2", "passenger/1", "destination/1")
    actions = ("south", "north", "east", "west", "pickup", "dropoff")
    _PLACES = ("red", "green", "yellow", "blue", "taxi")

    def spell(self, observation: int) -> Iterable[str]:
        y, x, passenger, destination = self.env.decode(observation)
        return (
            f"at({x},{y})",
            f"passenger({self._PLACES[passenger]})",
            f"destination({self._PLACES[destination]})",
        )

    def draw(self, observation: int) -> Picture:
        y, x, passenger, destination = self.env.decode(observation)
        marks: list[Any] = [
            (*self.env.locs[destination], "G"),
            (*[*self.env.locs, (y, x)][passenger], "P"),
            (y, x, "@"),
        ]
        walls = [
            symbol(column, row, "#" if cell in "+-|" else " ")
            for row, line in enumerate(self.map())
            for column, cell in enumerate(line)
        ]
        return walls + [symbol(2 * column + 1, row + 1, text) for row, column, text in marks]


class Wrapped(GymnasiumWorld):
    """One of those under wrappers that leave its observations alone. It has the same facts and successes.

    The wrappers may change rewards and steps, so the published table no longer holds.
    """

    has_goal = True

    def __init__(self, env: Any, plain: _ToyText) -> None:
        self._plain = plain
        self._recorder = Recorder(env.unwrapped)
        if env.action_space == env.unwrapped.action_space:
            self.actions = plain.actions
        super().__init__(rewrapped(env, self._recorder))
        self.action_predicates = plain.action_predicates if self.actions == plain.actions else ("action/1",)
        self.predicates = (*type(plain).predicates, *self.action_predicates)

    def facts(self, observation: Any) -> Iterable[str]:
        return self._plain.facts(observation)

    def succeeded(self, reward: float, terminated: bool) -> bool:
        return self._plain.succeeded(self._recorder.reward, self._recorder.terminated)

    def picture(self, state: State) -> Picture:
        return self._plain.picture(state)


BY_CLASS: dict[str, type[_ToyText]] = {
    "FrozenLakeEnv": FrozenLake,
    "CliffWalkingEnv": CliffWalking,
    "TaxiEnv": Taxi,
}
