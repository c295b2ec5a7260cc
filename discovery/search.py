"""The whole search: learn rules from small problems, try them on the real ones, and learn again from what fails."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import cycle, islice
from math import log
from random import Random

import numpy as np

from asprl.discovery.budget import Budget, Stopped
from asprl.discovery.conditions.candidates import Conditions, conditions_for
from asprl.discovery.conditions.effects import Model, Step, model_of, walk
from asprl.discovery.conditions.language import Literal, Rules, read
from asprl.discovery.examples.bank import Bank
from asprl.discovery.examples.example import Example
from asprl.discovery.examples.graphs import Batch, Graph
from asprl.discovery.induction import Induction, Preferences
from asprl.discovery.playing.judging import Judge, Result
from asprl.discovery.playing.workers import Workers
from asprl.discovery.problems import Problem
from asprl.discovery.refining.choices import Choice, choices_of
from asprl.discovery.refining.editing import flattened, simplifications
from asprl.discovery.refining.refiner import Refiner
from asprl.discovery.worlds.preparing import Prepared
from asprl.discovery.worlds.translation import untranslated_rule
from asprl.discovery.writing.names import Vocabulary
from asprl.discovery.writing.program import program_text
from asprl.records import State

PREFERENCES = (Preferences(0.4, 1.5), Preferences(0.25, 4.0), Preferences(0.6, 0.5), Preferences(0.4, 0.2))
"""Rounds take turns with these, since no one setting suits every domain."""
MAX_ROUNDS, PATIENCE = 40, 12
SOLUTIONS, FINALISTS = 4, 2
"""Rounds end once this many lists solve every problem, and this many of the best are refined."""
ROUNDS_SHARE = 0.7
"""Of the time, so that some is left for refining."""
GAMES, VARIATIONS = 100, 100
PREVIEW_FAILURES = 8
"""Failing rollouts are long, so a round gives up on its list after this many."""
WALK_STEPS, SAMPLE_PAIRS, LEARNT_STATES, ADVISED_CONDITIONS = 1200, 9000, 40_000, 120
FRAGILITY_PRICE = 2.0
"""Losing a share of the variations counts as much as plans that are longer by this many times that share."""


@dataclass
class Found:
    """The best that a search has found so far."""

    rules: Rules = ()
    fired: list[int] = field(default_factory=list)
    """How many steps on the training problems each rule decided."""
    program: str = ""
    choices: list[Choice] = field(default_factory=list)
    mean_return: float = 0.0
    solved: int = 0
    games: int = 0
    wants_success: bool = True
    """Whether the world reports success. If not, its rewards were followed."""
    ending: str = "done"
    """Or else `time`, `memory`, `interrupt`, or `too_large` if no problem could be listed or cut small enough."""


Progress = Callable[[str, Found], None]
"""It is told what the search is doing now."""


class Search:
    """Problems come smallest first. The result depends on them and the seed alone, unless the budget ends it."""

    def __init__(self, world: Prepared, seed: int, budget: Budget, progress: Progress) -> None:
        self.found = Found(wants_success=world.reports_success)
        self._world, self._problems = world, world.problems
        self._rng, self._budget, self._progress = Random(seed), budget, progress
        self._best: Result | None = None
        self._walked: list[tuple[Problem, State]] = []
        self.model, self.words = self._explore()

    def run(self) -> Found:
        found = self.found
        try:
            self._search()
        except Stopped as stop:
            found.ending = stop.reason
        choices = [(choice.first, choice.second) for choice in found.choices]
        found.program = program_text(found.rules, found.fired, choices, self.words, self._world)
        return found

    def _search(self) -> None:
        self._progress("listing small problems", self.found)
        self._bank = Bank(self._problems, self._rng, self._budget.check)
        if not self._bank.examples:
            raise Stopped("too_large")
        variations = self._variations()
        with Workers([*self._problems, *variations], self._budget) as workers:
            variations = variations or [self._problems[0]]
            self._judge, self._stress = Judge(workers, self._problems, GAMES), Judge(workers, variations, 1)
            best = self._refined(self._rounds())
            self._keep(best)
            self._progress("looking for choices", self.found)
            self.found.choices = choices_of(best, self._bank.graph, self._judge, self._stress)

    def _explore(self) -> tuple[Model, Vocabulary]:
        steps, seen = self._world.steps, []
        some = [] if steps else self._problems[:: max(1, len(self._problems) // 25)]
        for fixed in dict.fromkeys([step.fixed for step in steps]):
            seen.append(fixed.union(*[[*step.before, read(step.action)] for step in steps if step.fixed is fixed]))
        for problem in some:
            own: list[Step] = []
            with suppress(Stopped):
                for state, step in walk(problem, WALK_STEPS // len(some), self._rng):
                    own.append(step)
                    self._walked.append((problem, state))
                    self._budget.check()
            steps = [*steps, *own]
            seen.append(frozenset(problem.fixed_atoms).union(*[[*step.before, read(step.action)] for step in own]))
        model = model_of(steps, self._world.hints)
        return model, Vocabulary(seen, model, [one.text for one in self._world.given])

    def _variations(self) -> list[Problem]:
        """Return problems near the real ones: with some objects dropped, or after some random steps.

        Some cannot be solved, so they serve only to compare lists.
        """
        variations = []
        for _ in range(VARIATIONS // 2 if self._problems[0].has_variants else 0):
            self._budget.check()
            problem = self._rng.choice(self._problems)
            cuts = self._bank.cutter.cuts(problem, problem.start, self._rng)
            variations.append(cuts.with_size(cuts.sizes[self._rng.randrange(len(cuts.sizes)) // 2]))
            problem, state = self._rng.choice(self._walked)
            variations.append(problem.variant(state.facts, state.fixed))
        return [problem for problem in variations if problem.start.actions]

    def _rounds(self) -> list[Result]:
        """Return the lists that were learnt."""
        examples: list[Example] = []
        for example in sorted(self._bank.examples, key=lambda e: abs(log(e.size / 120)) + self._rng.random()):
            if len(examples) < 10 and sum([other.size for other in examples]) < 1500:
                examples.append(example)
        results: list[Result] = []
        improved = 0
        for number, preferences in enumerate(islice(cycle(PREFERENCES), MAX_ROUNDS), 1):
            self._progress(f"round {number}", self.found)
            tolerated = min(self._best.failures, PREVIEW_FAILURES) if self._best else PREVIEW_FAILURES
            result = self._judge.preview(self._learn(examples, preferences), tolerated)
            results.append(result)
            if self._best is None or result.failures < self._best.failures:
                improved = number
            if self._best is None or result.beats(self._best):
                self._keep(result)
            if sum([not each.failures for each in results]) == SOLUTIONS or number == improved + PATIENCE:
                break
            if self._budget.elapsed > ROUNDS_SHARE * self._budget.seconds:
                self.found.ending = "time"
                break
            examples += self._counterexamples(result, examples)
            while len(examples) > 1 and sum([example.size for example in examples]) > LEARNT_STATES:
                examples.remove(max(examples[:-1], key=lambda example: example.size))
        return results

    def _learn(self, examples: Sequence[Example], preferences: Preferences) -> Rules:
        chosen = []
        for example in examples:
            count = max(20, SAMPLE_PAIRS // len(examples) * example.size // len(example.pair_state))
            chosen.append(np.array(sorted(self._rng.sample(range(example.size), min(example.size, count)))))
        graph, sample = Graph(examples), Batch(examples, chosen)
        self._conditions = conditions_for(sample, self.model, self._budget.check)
        rules = Induction(graph, sample, self._conditions, preferences, self._budget.check).learn()
        return _pruned(rules, graph, self._budget.check)

    def _counterexamples(self, result: Result, known: Sequence[Example]) -> list[Example]:
        """Return small problems that the rules fail. If the bank has few, cut one from a real problem that fails."""
        found = [example for example in self._bank.failed_by(result.rules) if example not in known][:3]
        games = zip(self._judge.games, result.rollouts, strict=True)
        failed = [
            (problem, State(rollout.stuck, (), problem.start.fixed)) for (problem, _), rollout in games if rollout.stuck
        ]
        for _ in range(20 if failed and len(found) < 3 else 0):
            problem, end = self._rng.choice(failed[:12])
            state = self._rng.choice([end, problem.start])
            example = self._bank.cut(problem, state, 6000)
            if example and example not in [*known, *found] and Graph([example]).lost(result.rules):
                return [*found, example]
        return found

    def _refined(self, results: list[Result]) -> Result:
        """Refine the most promising lists, and return the best."""
        assert self._best
        reference = self._best

        def rank(result: Result, stressed: Result) -> tuple[int, float]:
            examples_lost = len(self._bank.failed_by(result.rules)) / len(self._bank.examples)
            fragility = FRAGILITY_PRICE * (stressed.failures / len(stressed.rollouts) + examples_lost / 2)
            return result.failures, fragility - result.merit_over(reference)

        def kept(result: Result) -> None:
            if self._best and result.beats(self._best):
                self._keep(result)

        fewest = sorted(results, key=lambda result: result.failures)[:SOLUTIONS]
        lists = dict.fromkeys([result.rules for result in fewest if reference.failures or not result.failures])
        ranked = sorted(map(self._judge.play, lists), key=lambda result: rank(result, self._stress.play(result.rules)))
        refiners = []
        for number, result in enumerate(ranked[:FINALISTS], 1):
            self._progress(f"refining list {number}", self.found)
            refiners.append(Refiner(result, self._bank.graph, self._judge, self._stress, kept))
            refiners[-1].refine({action: _cheapest(own) for action, own in self._conditions.items()})
        winner = min(refiners, key=lambda refiner: rank(refiner.best, refiner.stressed))
        self._keep(winner.best)
        self._progress("tidying", self.found)
        winner.tidy()
        return winner.best

    def _keep(self, result: Result) -> None:
        fired = np.bincount([i for rollout in result.rollouts for i in rollout.fired], minlength=len(result.rules))
        self._best = result
        self.found.rules = tuple([untranslated_rule(r, self.model.hints.position) for r in flattened(result.rules)])
        self.found.fired = fired.tolist()
        self.found.mean_return = result.mean_return
        self.found.games = len(result.rollouts)
        self.found.solved = self.found.games - result.failures


def _cheapest(conditions: Conditions) -> list[tuple[float, Literal]]:
    pairs = zip(conditions.costs[:ADVISED_CONDITIONS].tolist(), conditions.literals, strict=False)
    return [option for cost, literal in pairs for option in [(cost, literal), (cost + 0.05, literal.negated())]]


def _pruned(rules: Rules, graph: Graph, check: Callable[[], None]) -> Rules:
    """Leave out the rules and conditions that lose no state, and hardly lengthen the plans."""

    def score(some: Rules) -> tuple[int, float]:
        check()
        return graph.score(graph.followed(some))

    (lost, cost), position = score(rules), 0
    while simpler := next(islice(simplifications(rules), position, None), None):
        now_lost, now_cost = score(simpler)
        if now_lost < lost or (now_lost == lost and now_cost <= (1 + graph.tolerance) * cost):
            rules, lost, cost = simpler, now_lost, now_cost
        else:
            position += 1
    return rules
