"""The small problems that rules are learnt from: real ones that can be listed, and cuts of the others."""

from collections.abc import Callable, Sequence
from random import Random

import numpy as np

from asprl.discovery.conditions.language import Rules
from asprl.discovery.examples.cutting import Cutter
from asprl.discovery.examples.example import Example, example_of
from asprl.discovery.examples.graphs import Graph
from asprl.discovery.problems import Problem
from asprl.graphs import StateGraph
from asprl.records import State

LIMITS = (100, 300, 1000, 3000)
"""A cut is made to have at most one of these numbers of states."""
LAST_RESORTS = (12_000, 50_000)
"""Limits for when nothing smaller can be had."""
REAL_EXAMPLES, CUTS = 40, 100
MAX_STATES = 120_000
UNCUT_STATES = 6000
"""Problems that cannot be cut are large and alike. Once they have this many states, only those that fail are added."""


class Bank:
    def __init__(self, problems: Sequence[Problem], rng: Random, check: Callable[[], None]) -> None:
        self.cutter = Cutter()
        self._rng, self._check = rng, check
        self._examples: dict[State, Example] = {}
        self._graph: Graph | None = None
        self._cuts = problems[0].has_variants
        for problem in problems if self._cuts else ():
            check()
            self.cutter.observe(problem.start)
        self._add_real(problems, LIMITS[-1])
        smaller = problems[: max(10, len(problems) * 2 // 3)]
        for _ in range(CUTS if self._cuts else 0):
            problem = rng.choice(smaller)
            self.cut(problem, problem.start, rng.choice(LIMITS))
        for limit in LAST_RESORTS:
            if len(self._examples) < len({problem.start for problem in problems[:3]}):
                self._add_real(problems[:4], limit)
                for problem in problems[:4] if self._cuts else ():
                    self.cut(problem, problem.start, limit)

    @property
    def examples(self) -> list[Example]:
        return list(self._examples.values())

    @property
    def graph(self) -> Graph:
        if self._graph is None or len(self._graph.examples) < len(self._examples):
            self._graph = Graph(self.examples)
        return self._graph

    def cut(self, problem: Problem, state: State, limit: int) -> Example | None:
        """Add a small problem that is like this one in this state, or the whole if it cannot be cut."""
        self._check()
        if self._size() > MAX_STATES:
            return None
        if not self._cuts:
            return self._examples.get(problem.start) or self._add_whole(problem, problem.listing(limit))
        self.cutter.observe(state)
        return self._add(self.cutter.cut(problem, state, limit, self._rng))

    def failed_by(self, rules: Rules) -> list[Example]:
        """Return the examples in which the rules can fail, smallest first, but first those that fail at the start."""
        graph = self.graph
        lost = np.isinf(graph.followed(rules))
        somewhere = np.logical_or.reduceat(lost, graph.starts)
        order = sorted(np.flatnonzero(somewhere), key=lambda i: (not lost[graph.starts[i]], graph.examples[i].size))
        return [graph.examples[index] for index in order]

    def _add_real(self, problems: Sequence[Problem], limit: int) -> None:
        too_large, most = 0, MAX_STATES if self._cuts else UNCUT_STATES
        for problem in problems:
            self._check()
            if too_large == 5 or len(self._examples) >= REAL_EXAMPLES or self._size() > most:
                return
            if problem.start not in self._examples:
                listing = problem.listing(limit)
                too_large += listing is None
                self._add_whole(problem, listing)

    def _add_whole(self, problem: Problem, listing: StateGraph | None) -> Example | None:
        return self._add(example_of(problem, listing) if listing else None)

    def _add(self, example: Example | None) -> Example | None:
        return self._examples.setdefault(example.problem.start, example) if example else None

    def _size(self) -> int:
        return sum([example.size for example in self._examples.values()])
