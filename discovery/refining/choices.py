"""Finds the states that can safely offer a second abstract action, and measures which of the two is better."""

from typing import NamedTuple

import numpy as np

from asprl.discovery.examples.graphs import Graph
from asprl.discovery.playing.judging import Judge, Result
from asprl.discovery.refining.refiner import NOISE

MAX_CHOICES = 4
MAX_TRIED = 20
LEAST_SHARE = 0.05
"""Of the small problems' states in which a rule decides, the share in which the other must offer something new."""


class Choice(NamedTuple):
    """The state of rule `first` also offers the actions of the later rule `second`."""

    first: int
    second: int
    returns: tuple[float, float]
    """The mean return on the training problems if each is taken whenever both are on offer."""
    switches: bool
    """Whether the policy takes the second."""


def choices_of(best: Result, graph: Graph, judge: Judge, stress: Judge) -> list[Choice]:
    """However a learner mixes these, it reaches the goal from every state of a small problem where the list does."""
    rules = best.rules
    decided, taken = graph.decide(rules)
    lost, deciders = graph.lost(rules), graph.deciders(rules)
    options = []
    for first in range(len(rules)):
        own = deciders == first
        for second in range(first + 1, len(rules)):
            pairs = graph.matched(rules[second])
            pairs = pairs[own[graph.pair_state[pairs]] & ~taken[pairs]]
            if (count := len(np.unique(graph.pair_state[pairs]))) > LEAST_SHARE * own.sum():
                options.append((count, first, second, pairs))
    choices: list[Choice] = []
    switches: tuple[tuple[int, int], ...] = ()
    stressed = stress.play(rules).failures
    for _, first, second, pairs in sorted(options, key=lambda option: -option[0])[:MAX_TRIED]:
        judge.check()
        wider = taken.copy()
        wider[pairs] = True
        if len(choices) == MAX_CHOICES or first in [choice.first for choice in choices]:
            continue
        if np.isinf(graph.distances(decided, wider, free=False)[: graph.size]).sum() > lost:
            continue
        switched = (*switches, (first, second))
        result = judge.play(rules, switched)
        if [rollout.fired for rollout in result.rollouts] == [rollout.fired for rollout in best.rollouts]:
            continue  # The real problems never offer it.
        if result.failures <= best.failures and stress.play(rules, switched).failures <= stressed:
            better = result.beats(best, NOISE)
            choices.append(Choice(first, second, (best.mean_return, result.mean_return), better))
            taken = wider
            if better:
                best, switches = result, switched
    return sorted(choices)
