"""The small problems that rules are learnt from: real ones that can be listed, and cuts of the others."""

from collections.abc import Sequence
from random import Random

import numpy as np

from asprl.discovery.examples.cutting import Cutter
from asprl.discovery.examples.example import Example, example_of
from asprl.discovery.examples.graphs import Graph
from asprl.discovery.language.relations import Rules
from asprl.discovery.problems import Problem
from asprl.discovery.tuning import TUNING
from asprl.exploring import Route
from asprl.graphs import StateGraph
from asprl.records import State


class Bank:
    """The examples of a search. `problems` come smallest first."""

    def __init__(self, problems: Sequence[Problem], rng: Random, in_regions: bool = False) -> None:
        self.cutter = Cutter()
        self._rng = rng
        self._examples: dict[State, Example] = {}
        self._graph: Graph | None = None
        self._can_cut = problems[0].can_be_cut
        for problem in problems if self._can_cut else ():
            self.cutter.norms.observe(problem.start)
        if not in_regions:
            self._add_whole_problems(problems)
        self.in_regions = not self._examples
        """Whether no problem could be listed or cut down, so that all examples are regions."""
        if self.in_regions:
            self._add_regions(problems)

    def _add_whole_problems(self, problems: Sequence[Problem]) -> None:
        self._add_real(problems, TUNING.cut_limits[-1])
        if self._can_cut:
            self._add_cuts(problems)
        wanted = len({problem.start for problem in problems[: TUNING.least_examples]})
        smallest = problems[: TUNING.least_examples + 1]
        for limit in TUNING.last_resorts:
            if len(self._examples) >= wanted:
                break
            self._add_real(smallest, limit)
            if self._can_cut:
                for problem in smallest:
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
        if self._states() > TUNING.bank_states:
            return None
        if not self._can_cut:
            return self._examples.get(problem.start) or self._add_whole(problem, problem.listing(limit))
        self.cutter.norms.observe(state)
        return self._add(self.cutter.cut(problem, state, limit, self._rng))

    def region(self, problem: Problem, failed: Route) -> Example | None:
        """Add a problem's region, grown by the actions of a rollout that failed, in place of its earlier one."""
        region = problem.region(failed)
        example = example_of(problem, region) if region else None
        if example:
            self._examples[problem.start] = example
            self._graph = None
        return example

    def failed_by(self, rules: Rules) -> list[Example]:
        """Return the examples in which the rules can fail, smallest first, but first those that fail at the start."""
        graph = self.graph
        lost = np.isinf(graph.followed(rules))
        somewhere = np.logical_or.reduceat(lost, graph.starts)
        order = sorted(np.flatnonzero(somewhere), key=lambda i: (not lost[graph.starts[i]], graph.examples[i].size))
        return [graph.examples[index] for index in order]

    def _add_real(self, problems: Sequence[Problem], limit: int) -> None:
        most_states = TUNING.bank_states if self._can_cut else TUNING.uncut_bank_states
        too_large = 0
        for problem in problems:
            is_full = len(self._examples) >= TUNING.real_examples or self._states() > most_states
            if is_full or too_large == TUNING.too_large_problems:
                return
            if problem.start not in self._examples:
                listing = problem.listing(limit)
                too_large += listing is None
                self._add_whole(problem, listing)

    def _add_regions(self, problems: Sequence[Problem]) -> None:
        tries = TUNING.too_large_problems if problems[0].declares_goals else TUNING.last_resort_tries
        for problem in problems:
            if problem.start not in self._examples:
                tries -= self.region(problem, ()) is None
            if not tries or len(self._examples) == TUNING.first_regions:
                return

    def _add_cuts(self, problems: Sequence[Problem]) -> None:
        smaller = problems[: max(TUNING.least_cut_problems, int(len(problems) * TUNING.cut_share))]
        for _ in range(TUNING.cuts):
            problem = self._rng.choice(smaller)
            self.cut(problem, problem.start, self._rng.choice(TUNING.cut_limits))

    def _add_whole(self, problem: Problem, listing: StateGraph | None) -> Example | None:
        return self._add(example_of(problem, listing) if listing else None)

    def _add(self, example: Example | None) -> Example | None:
        return self._examples.setdefault(example.problem.start, example) if example else None

    def _states(self) -> int:
        return sum([example.size for example in self._examples.values()])
