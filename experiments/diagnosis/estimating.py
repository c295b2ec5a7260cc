"""Estimating the state graph of a world that does not list its chances.

Every episode is a new one, so each step is an independent sample of its action in its state. Nothing is ever replayed,
because a replay meets the same luck, and a search that knows its luck finds more than any policy can.
"""

from array import array
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from random import Random
from typing import TypeVar

import numpy as np

from asprl.environment.session import Session
from asprl.environment.world import World
from asprl.experiments.diagnosis.horizon import Horizon, greedy
from asprl.experiments.diagnosis.judge import NoGraph, too_many_states, work_of
from asprl.experiments.diagnosis.markov import Samples, depends_on_history
from asprl.graphs import StateGraph
from asprl.mdp import Flags, Values
from asprl.records import Episode, State

Tries = TypeVar("Tries", float, Values)
Choose = Callable[[int], int | None]
"""From a state's number to the pair to take there, or None to end the episode."""

_WORK_PER_PAIR = 6
"""A world is too large unless the budget has this many steps for each of its pairs."""
_WORK_ON_NEW_STARTS = 600
"""If no start has come twice after this much work, there are too many of them."""
_START_SHARE = 0.1
"""Of the work, at least this share goes into beginning episodes, so that a rare start comes up."""
_OPTIMAL_SHARE = 0.2
"""Of the work, this share follows the best actions known, since their outcomes matter most."""
_FIRST_SHARE = 0.15
"""Of the work, this share comes before a first look at whether a graph can describe the world at all."""
_NEARNESS = 0.95
"""The discount under which it heads for actions that lack samples."""
_FARTHEST = 100
"""Steps that it plans ahead."""
_PATIENCE = 0.999
"""What is left of the hope for a more interesting episode, each time that it gives one up."""


class Estimator:
    """Plays new episodes, and keeps every step. States and pairs are numbered in the order in which they are met."""

    def __init__(self, world: World, episodes: Callable[[int], Episode], budget: int) -> None:
        self.max_steps = world.max_steps
        self.work = 0
        self._session = Session(world)
        self._episodes = map(episodes, count(1))
        self._budget = budget
        self._rng = Random(0)
        self._numbers: dict[State, int] = {}
        self._states: list[State] = []
        self._success: list[bool] = []
        self._work_of: list[int] = []
        self.pairs_of: list[range] = []
        self.tries: list[int] = []
        self._needed = 0
        """The work that it takes to try each known pair once."""
        self._starts = array("q")
        self._samples = array("d")
        self._cut_after: set[int] = set()
        self._longest = 0

    @property
    def episodes(self) -> int:
        return len(self._starts)

    def run(self) -> None:
        """Spend the budget, or raise `NoGraph`."""
        while self.work < _WORK_ON_NEW_STARTS:
            self.play(self.new_episode(), lambda state: None)
        if len(set(self._starts)) == self.episodes:
            raise too_many_states()
        for share in (_FIRST_SHARE, 1.0):
            self._explore((1 - _OPTIMAL_SHARE) * share * self._budget)
            graph = self.graph()
            optimal = self.following(greedy(graph, -Horizon(graph, self.max_steps).regrets))
            while self.work < share * self._budget:
                self.play(self.new_episode(), optimal)
            self._require_markov()

    def new_episode(self) -> Episode:
        return next(self._episodes)

    def play(self, episode: Episode, choose: Choose, keep: bool = True) -> float:
        """Play an episode, and return its return. An episode's steps may be kept only once."""
        state = start = self._number(self._session.reset(episode).state)
        self.work += self._work_of[state]
        if keep:
            self._starts.append(start)
        total = 0.0
        previous = -1
        for step in count():
            pair = choose(state)
            if pair is None:
                break
            outcome = self._session.step(self._states[state].actions[pair - self.pairs_of[state].start])
            after = State(outcome.state.facts, (), outcome.state.fixed) if outcome.terminated else outcome.state
            state = self._number(after, outcome.success and outcome.terminated)
            self.work += self._work_of[state]
            total += outcome.reward
            if keep:
                self.tries[pair] += 1
                self._samples.fromlist([pair, state, outcome.reward, step, start, previous])
            previous = pair
            if outcome.truncated:
                self._cut_after.add(step + 1)
            if outcome.terminated or outcome.truncated:
                break
        self._longest = max(self._longest, self._session.steps)
        return total

    def following(self, policy: Values) -> Choose:
        """Return how to play a probability for each pair. In a state that was met since, any action will do."""
        chances = policy.tolist()

        def choose(state: int) -> int:
            pairs = self.pairs_of[state]
            return self._rng.choices(pairs, chances[pairs.start : pairs.stop] or None)[0]

        return choose

    def graph(self) -> StateGraph:
        """Return the graph as the samples show it. An action that was never tried ends the episode."""
        samples = self._steps()
        size = len(self._states)
        tries = np.array(self.tries)
        untried = np.flatnonzero(tries == 0)
        keys = np.concatenate([samples.pair * size + samples.successor, untried * size])
        links, self._link_of, counts = np.unique(keys, return_inverse=True, return_counts=True)
        pairs, successors = np.divmod(links, size)
        rewards = np.bincount(self._link_of[: len(samples.pair)], samples.reward, len(links)) / counts
        chances = np.divide(counts, tries[pairs], out=np.zeros(len(links)), where=tries[pairs] > 0)
        graph = StateGraph.of(
            list(self._states),
            self._states[0].fixed,
            np.bincount(self._starts, minlength=size).tolist(),
            self._success,
            [state.actions for state in self._states],
            array("d", np.column_stack([pairs, successors, chances, rewards]).tobytes()),
        )
        graph.sampled = True
        return graph

    def redrawn(self, number: int) -> list[StateGraph]:
        """Return graphs that other samples might have shown: each weighs these at random (the Bayesian bootstrap)."""
        graph = self.graph()
        samples = self._steps()
        links = self._link_of[: len(samples.pair)]
        rng = np.random.default_rng(0)
        graphs = []
        for _ in range(number):
            weights = rng.exponential(size=len(links))
            weights /= np.bincount(samples.pair, weights)[samples.pair]
            start = rng.gamma(graph.start * self.episodes)
            chances = np.bincount(links, weights, len(graph.chances)).astype(float)
            rewards = np.bincount(samples.pair, weights * samples.reward, len(graph.rewards)).astype(float)
            graphs.append(replace(graph, start=start / start.sum(), chances=chances, rewards=rewards))
        return graphs

    def has_chance(self) -> bool:
        """Return whether any action has had two outcomes in one state."""
        samples = self._steps()
        order = np.argsort(samples.pair, kind="stable")
        differs = (np.diff(samples.successor[order]) != 0) | (np.diff(samples.reward[order]) != 0)
        return bool((differs & (np.diff(samples.pair[order]) == 0)).any())

    def chance_of_lacking(self, tries: int) -> float:
        """Return the highest chance with which any policy comes to an action that has had fewer tries than these."""
        graph = self.graph()
        is_lacking = np.array(self.tries) < tries
        # Each such action pays 1 and ends the episode.
        chances = graph.chances * ~is_lacking[graph.outcome_pair]
        seeking = replace(graph, rewards=is_lacking.astype(float), chances=chances)
        values, _ = seeking.iterate(1.0, self.max_steps, 1e-6)
        return float(graph.start @ values)

    def usual_tries(self) -> int:
        return int(np.median(self.tries))

    def _explore(self, until: float) -> None:
        """Try all actions about equally often, as far as they can be reached."""
        curiosity = _Curiosity(self)
        on_starts = 0
        while self.work < until:
            if on_starts < _START_SHARE * self.work:
                before = self.work
                self.play(self.new_episode(), lambda state: None)
                on_starts += self.work - before
            else:
                curiosity.begin_episode()
                self.play(self.new_episode(), curiosity.choose)

    def _number(self, state: State, success: bool = False) -> int:
        number = self._numbers.get(state)
        if number is None:
            number = self._numbers[state] = len(self._states)
            self._states.append(state)
            self._success.append(success)
            self._work_of.append(work_of(state, with_fixed=True))
            self.pairs_of.append(range(len(self.tries), len(self.tries) + len(state.actions)))
            self.tries += [0] * len(state.actions)
            self._needed += len(state.actions) * self._work_of[number]
            if self.work < self._budget < _WORK_PER_PAIR * self._needed:
                raise too_many_states()
        return number

    def _steps(self) -> Samples:
        columns = np.array(self._samples).reshape(-1, len(Samples._fields)).T
        pair, successor, _, step, start, previous = columns.astype(np.intp)
        return Samples(pair, successor, columns[2], step, start, previous)

    def _require_markov(self) -> None:
        self.max_steps = min(self._cut_after, default=self.max_steps)
        if self._longest > self.max_steps:
            raise NoGraph(
                "Episodes are cut off after varying numbers of steps, so the optimum is not known. "
                "One step limit for all would decide it."
            )
        if depends_on_history(self._steps()):
            raise NoGraph(
                "What an action gives depends on more than the state shows, such as the time or earlier steps, so the "
                "optimum is not known. Facts that show it would decide it."
            )


class _Curiosity:
    """Heads for the actions that were tried least. It plans now and then, and corrects the plan as it goes."""

    def __init__(self, estimator: Estimator) -> None:
        self._estimator = estimator
        self._next_plan = 0
        self._ahead: list[float] = []
        """For each pair, the interest of what can be reached through it."""
        self._of_new_episode = 0.0
        self._last = -1

    def begin_episode(self) -> None:
        self._correct(0.0)
        self._last = -1

    def choose(self, state: int) -> int | None:
        estimator = self._estimator
        if estimator.work >= self._next_plan:
            self._plan()
        tries = estimator.tries
        ahead = self._ahead
        ahead += [0.0] * (len(tries) - len(ahead))
        interest, pair = max([(max(ahead[pair], _interest(tries[pair])), pair) for pair in estimator.pairs_of[state]])
        self._correct(interest)
        if interest < self._of_new_episode / 2:
            self._of_new_episode *= _PATIENCE
            self._last = -1
            return None
        self._last = pair
        return pair

    def _correct(self, interest: float) -> None:
        """Note how interesting it was where the last action led."""
        if self._last >= 0:
            self._ahead[self._last] = (self._ahead[self._last] + _NEARNESS * interest) / 2

    def _plan(self) -> None:
        estimator = self._estimator
        graph = estimator.graph()
        moves = replace(graph, rewards=np.zeros(len(graph.rewards)), chances=_NEARNESS * graph.chances)
        interests = graph.over_actions(_interest(np.array(estimator.tries, float))) * _in_time(
            graph, estimator.max_steps
        )
        values = Horizon(moves, min(estimator.max_steps, _FARTHEST), floor=interests).optimal_values[-1]
        self._ahead = moves.backup(values, 1.0).tolist()
        self._of_new_episode = float(graph.start @ values)
        # Planning takes about as long as a step for every other pair, and is worth less as the graph settles.
        self._next_plan = estimator.work + max(len(graph.rewards) // 2, estimator.work // 16)


def _in_time(graph: StateGraph, max_steps: int) -> Flags:
    """Return the states that can be reached with a step to spare. In the others, nothing can ever be tried."""
    reached = graph.start > 0
    sources = graph.pair_state[graph.outcome_pair]
    for _ in range(max_steps - 1):
        successors = graph.outcome_state[reached[sources] & (graph.chances > 0)]
        if reached[successors].all():
            break
        reached[successors] = True
    return reached


def _interest(tries: Tries) -> Tries:
    """It falls so fast that a seldom tried action is worth a long way, or many episodes to meet its state."""
    return 1 / (1 + tries) ** 2
