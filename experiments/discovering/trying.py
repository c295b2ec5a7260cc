"""Runs a discovered program and its policy as any other run's would be run: through the solver."""

from collections import Counter
from collections.abc import Sequence
from itertools import count
from random import Random
from typing import NamedTuple

from asprl.agent.choices import any_of, draw
from asprl.agent.learner import Learner
from asprl.agent.observation import Transition
from asprl.agent.observer import Observer
from asprl.agent.policy import Decision, Policy
from asprl.agent.table import Row
from asprl.discovery.problems import Problem
from asprl.discovery.search import Found
from asprl.discovery.writing.program import ANY, OTHERWISE, labels_of
from asprl.experiments.runs.episodes import EpisodeRow
from asprl.records import State

MAX_STEPS = 1000
MAX_VISITS = 20
"""Where the world sets no step limit, an episode that comes to one state more often is going in circles."""


class Ending(NamedTuple):
    problem: Problem
    steps: int
    total: float
    success: bool


class Try(NamedTuple):
    problem: Problem
    transitions: list[Transition]
    success: bool
    end: State
    circles: bool

    @property
    def total(self) -> float:
        return sum([transition.reward for transition in self.transitions])

    @property
    def ending(self) -> Ending:
        return Ending(self.problem, len(self.transitions), self.total, self.success)


def policy_of(found: Found) -> Policy:
    """Each state takes its own rule's actions, unless its other choice proved better.

    An action's value is the mean return of whole episodes in which it is taken wherever it is on offer.
    """
    labels = labels_of(found.rules)
    rows: dict[Row, Decision] = {(OTHERWISE, (ANY,)): Decision.greedy({ANY: found.mean_return}, 0)}
    for label, visits in zip(labels, found.fired, strict=True):
        rows[label, (label,)] = Decision.greedy({label: found.mean_return}, visits)
    for choice in found.choices:
        own, other = labels[choice.first], labels[choice.second]
        values = dict(zip((own, other), choice.returns, strict=True))
        visits = rows[own, (own,)].visits
        rows[own, tuple(sorted(values))] = Decision({other if choice.switches else own: 1.0}, values, visits)
    return Policy(rows)


def follow(problem: Problem, policy: Policy, observer: Observer, rng: Random) -> Try:
    (seen,) = observer.observe([problem.start])
    attempt = problem.attempt(rng)
    transitions: list[Transition] = []
    visits = Counter[State]()
    while True:
        abstract = draw(policy.probabilities(seen.row, seen.view.actions), rng)
        concrete = any_of(seen.view.actions[abstract], rng)
        outcome = attempt(concrete)
        successor = None if outcome.terminated or not outcome.state.actions else observer.observe([outcome.state])[0]
        transitions.append(Transition(seen, abstract, concrete, outcome.reward, successor))
        visits[outcome.state] += 1
        circles = problem.has_variants and visits[outcome.state] > MAX_VISITS
        if successor is None or outcome.truncated or len(transitions) == MAX_STEPS or circles:
            return Try(problem, transitions, outcome.success, successor.state if successor else seen.state, circles)
        seen = successor


def at_random(problem: Problem, rng: Random) -> Ending:
    state, attempt, total = problem.start, problem.attempt(rng), 0.0
    for steps in count(1):
        outcome = attempt(any_of(state.actions, rng))
        state, total = outcome.state, total + outcome.reward
        if outcome.terminated or outcome.truncated or not state.actions or steps == MAX_STEPS:
            break
    return Ending(problem, steps, total, outcome.success)


def teach(learner: Learner, tries: Sequence[Try], seed: int) -> list[EpisodeRow]:
    """Show a learner these episodes, so that training can go on from what they hold."""
    rows = []
    for number, one in enumerate(tries, 1):
        learner.begin_episode(Random(seed + number))
        for transition in one.transitions:
            learner.choose(transition.seen)
            learner.update(transition)
        learner.end_episode()
        moved, pairs = learner.table.deviation(), learner.known_pairs()
        rows.append(EpisodeRow(seed, number, one.total, len(one.transitions), one.success, moved, pairs))
    return rows
