"""Finds the states that can safely offer a second abstract action, and measures which of the two is better."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from asprl.discovery.examples.graphs import Graph
from asprl.discovery.language.relations import Rules
from asprl.discovery.playing.judging import Games, PlayedList
from asprl.discovery.playing.rollouts import Switches
from asprl.discovery.tuning import TUNING
from asprl.mdp import Flags, Indices


class Choice(NamedTuple):
    """The state of rule `first` also offers the actions of the later rule `second`."""

    first: int
    second: int
    switches: bool
    """Whether the policy takes the second."""


class _Overlap(NamedTuple):
    """The pairs that rule `second` adds in the states that `first` decides, and the number of those states."""

    first: int
    second: int
    pairs: Indices
    states: int


def choices_of(best: PlayedList, graph: Graph, real: Games, varied: Games) -> list[Choice]:
    """Return choices that are safe: however they are mixed, no state of a small problem is lost."""
    rules = best.rules
    decided, taken = graph.decide(rules)
    lost = graph.lost(rules)
    varied_failures = varied.play(rules).failures
    choices: list[Choice] = []
    switches: Switches = ()
    overlaps = sorted(_overlaps(rules, graph, taken), key=lambda overlap: -overlap.states)
    for first, second, pairs, _ in overlaps[: TUNING.tried_choices]:
        if len(choices) == TUNING.max_choices or first in [choice.first for choice in choices]:
            continue
        wider = taken.copy()
        wider[pairs] = True
        if graph.score(graph.distances(decided, wider)).lost > lost:
            continue
        switched = (*switches, (first, second))
        played = real.play(rules, switched)
        if [rollout.fired for rollout in played.rollouts] == [rollout.fired for rollout in best.rollouts]:
            continue  # The real problems never offer it.
        if played.failures <= best.failures and varied.play(rules, switched).failures <= varied_failures:
            is_better = played.beats(best, TUNING.noise)
            choices.append(Choice(first, second, is_better))
            taken = wider
            if is_better:
                best = played
                switches = switched
    return sorted(choices)


def _overlaps(rules: Rules, graph: Graph, taken: Flags) -> Iterator[_Overlap]:
    deciders = graph.deciders(rules)
    for first, second in combinations(range(len(rules)), 2):
        own = deciders == first
        pairs = graph.matched(rules[second])
        pairs = pairs[own[graph.pair_state[pairs]] & ~taken[pairs]]
        states = len(np.unique(graph.pair_state[pairs]))
        if states > TUNING.least_choice_share * own.sum():
            yield _Overlap(first, second, pairs, states)
