"""A world that plays one episode at a time, as a `Simulation`."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from asprl.discovery.language.facts import read
from asprl.discovery.stepping.naming import Naming
from asprl.discovery.stepping.probing import episode_for
from asprl.discovery.stepping.runner import MOST_OPEN, Moment, Move, Runner
from asprl.discovery.worlds.survey import rows_of
from asprl.mdp import Flags, Indices, Values
from asprl.records import State
from asprl.simulation import States

Group = TypeVar("Group", bound=Hashable)

UNFORESEEN = "_unforeseen"
"""It stands for the actions that the first look at the world did not show, and is all that an ended episode offers."""
SETUP_STEPS = 2
"""A reset or a copy takes about as long as this many steps."""
_LONGEST_EPISODE = 2000
_KEPT_STATES = 1 << 14
_FILLED = 0.8


class SteppedSimulation:
    """States are moments, their keys, and the actions chosen. The key is 0 where there is nothing left to play.

    Columns that take the same action at the same moment with the same luck share one step of the world.
    """

    choices = 1
    discount = 1.0
    effort = 10_000

    def __init__(
        self,
        runner: Runner,
        naming: Naming,
        sample: Sequence[State],
        constants: frozenset[str],
        horizon: int,
        derive: Callable[[State], State],
    ) -> None:
        """`derive` adds facts to a state, as it has to those of the `sample`."""
        self.runner = runner
        self.constants = constants
        self.horizon = min(horizon, _LONGEST_EPISODE)
        self.actions: Sequence[str] = [*naming.actions(sample), UNFORESEEN]
        self.work = 0
        """The steps so far, if nothing had to be replayed. So it is the same however the world is reached."""
        self._naming = naming
        self._derive = derive
        self._places = {action: place for place, action in enumerate(self.actions)}
        first, *others = [rows_of(naming.atoms(fixed)) for fixed in dict.fromkeys([one.fixed for one in sample])]
        self._steady = {one for one in first if all(rows.get(one) == first[one] for rows in others)}
        """The predicates whose facts are the same in all episodes. Other fixed facts are shown with each state."""
        steady = [fact for fact in naming.atoms(sample[0].fixed) if read(fact)[0] in self._steady]
        self.fixed = frozenset([*steady, *naming.types(sample)])
        self._offers = lru_cache(_KEPT_STATES)(self._offers_of)
        self._varying = lru_cache(MOST_OPEN)(self._varying_of)

    def start(self, count: int) -> States:
        return self.begin(range(count))

    def begin(self, seeds: Iterable[int]) -> States:
        """Start an episode for each seed, each in a world of its own. That ends all earlier ones."""
        moments = self.runner.start(list(map(episode_for, seeds)))
        self.work += SETUP_STEPS * len(moments)
        return _batch(moments)

    def showing(self, states: Sequence[State]) -> States:
        """Return a batch that has the facts and actions of some states, but cannot be stepped."""
        keys = {state: key for key, state in enumerate(dict.fromkeys(states), 1)}
        return _batch([Moment(state, keys[state]) for state in states])

    def facts(self, states: States) -> tuple[Sequence[str], Flags]:
        moments, columns = _distinct(states)
        shown = [self._derive(moment.state) if moment.state.actions else moment.state for moment in moments]
        changing, truth = _incidence([state.facts for state in shown], list)
        lasting, lasting_truth = _incidence([state.fixed for state in shown], self._varying)
        return [*self._naming.atoms(changing), *lasting], np.concatenate([truth, lasting_truth]).take(columns, axis=1)

    def offered(self, states: States) -> Flags:
        moments, columns = _distinct(states)
        places, truth = _incidence([moment.state.actions for moment in moments], self._offers)
        offered = np.zeros((len(self.actions), len(moments)), bool)
        offered[places] = truth
        return offered.take(columns, axis=1)

    def choose(self, states: States, picks: Indices) -> States:
        return states[0], states[1], picks[None].astype(np.int64)

    def step(self, states: States, rng: np.random.Generator, luck: Indices) -> tuple[States, Values]:
        moments, keys, picks = [matrix[0].copy() for matrix in states]
        seeds = rng.integers(2**60, size=luck.max() + 1)[luck]
        going = np.flatnonzero(keys)
        alike = (keys * len(self.actions) + picks) * len(luck) + luck
        _, firsts, same = np.unique(alike[going], return_index=True, return_inverse=True)
        chosen = going[firsts]
        moves = map(self._move, moments[chosen], picks[chosen].tolist(), seeds[chosen].tolist())
        results = self.runner.step(list(moves))
        self.work += len(results)
        following, their_keys, _ = _batch([moment for moment, _ in results])
        moments[going] = following[0, same]
        keys[going] = their_keys[0, same]
        rewards = np.zeros(len(luck))
        rewards[going] = np.array([reward for _, reward in results])[same]
        return (moments[None], keys[None], np.zeros_like(states[2])), rewards

    def batches(self, steps: int, guess: float) -> Iterator[int]:
        """Yield numbers of episodes to play, until they have taken about so many steps. One may take `guess`."""
        first = self.work
        episodes = 0
        while self.work - first < _FILLED * steps:
            each = (self.work - first) / episodes if episodes else guess
            count = min(max(2, round((first + steps - self.work) / each)), MOST_OPEN // 2)
            episodes += count
            yield count

    def _move(self, moment: Moment, pick: int, seed: int) -> Move:
        actions = self._offers(moment.state.actions)[pick]
        return Move(moment, actions[seed % len(actions)], seed)

    def _offers_of(self, actions: tuple[str, ...]) -> dict[int, list[str]]:
        """Return the world's actions by their places."""
        last = len(self.actions) - 1
        offers: dict[int, list[str]] = {}
        for action in actions:
            offers.setdefault(self._places.get(self._naming.atom(action), last), []).append(action)
        return offers or {last: []}

    def _varying_of(self, fixed: frozenset[str]) -> list[str]:
        return [fact for fact in self._naming.atoms(fixed) if read(fact)[0] not in self._steady]


def moments_of(states: States) -> list[Moment]:
    moments: list[Moment] = states[0][0].tolist()
    return moments


def is_over(states: States) -> bool:
    return not states[1].any()


def without(states: States, retired: Flags) -> States:
    """Return the batch with some of its columns played no further."""
    return states[0], np.where(retired, 0, states[1]), states[2]


def _batch(moments: Sequence[Moment]) -> States:
    keys = np.array([moment.key if moment.state.actions else 0 for moment in moments], np.int64)
    return np.fromiter(moments, object, len(moments))[None], keys[None], np.zeros_like(keys)[None]


def _distinct(states: States) -> tuple[list[Moment], Indices]:
    """Return the different moments, and which of them each column has."""
    _, firsts, columns = np.unique(states[1][0], return_index=True, return_inverse=True)
    return states[0][0, firsts].tolist(), columns


def _incidence(groups: Sequence[Group], members_of: Callable[[Group], Iterable[Any]]) -> tuple[list[Any], Flags]:
    """Return all the members in order, and a row for each that says which of the groups have it."""
    numbers: dict[Group, int] = {}
    columns = [numbers.setdefault(group, len(numbers)) for group in groups]
    members = [list(members_of(group)) for group in numbers]
    flat = [member for own in members for member in own]
    places = {member: place for place, member in enumerate(sorted(set(flat)))}
    truth = np.zeros((len(places), len(members)), bool)
    truth[list(map(places.__getitem__, flat)), np.repeat(np.arange(len(members)), list(map(len, members)))] = True
    return list(places), truth.take(columns, axis=1)
