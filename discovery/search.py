"""The whole search: learn rules from small problems, try them on the real ones, and learn again from what fails."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle, islice
from random import Random
from typing import NamedTuple

import numpy as np

from asprl.discovery.budget import Budget, Stopped
from asprl.discovery.coaching.lessons import Lessons
from asprl.discovery.conditions.candidates import Conditions, conditions_for
from asprl.discovery.confusion import Confusion, confusion_of
from asprl.discovery.counterexamples import Counterexamples
from asprl.discovery.examples.bank import Bank
from asprl.discovery.examples.example import DEAD_END, Example
from asprl.discovery.examples.graphs import Batch, Graph
from asprl.discovery.examples.variations import variations_of
from asprl.discovery.induction import Induction
from asprl.discovery.language.facts import read
from asprl.discovery.language.relations import Predicate, Rules
from asprl.discovery.playing.judging import Games, PlayedList, RolloutPrices
from asprl.discovery.playing.workers import Workers
from asprl.discovery.refining.advice import Options, options_among
from asprl.discovery.refining.choices import Choice, choices_of
from asprl.discovery.refining.editing import flattened
from asprl.discovery.refining.refiner import Refiner
from asprl.discovery.refining.repairs import Repairer
from asprl.discovery.tuning import AIMED, TUNING, Preferences
from asprl.discovery.worlds.effects import model_of
from asprl.discovery.worlds.preparing import Prepared
from asprl.discovery.worlds.translation import untranslated_rule
from asprl.discovery.worlds.walking import experience_of, rare_steps
from asprl.discovery.writing.building_blocks import unused
from asprl.discovery.writing.names import Vocabulary
from asprl.discovery.writing.program import program_text
from asprl.discovery.writing.tidying import live_rules


@dataclass(frozen=True)
class Found:
    """The best that a search has found so far."""

    rules: Rules = ()
    fired: list[int] = field(default_factory=list)
    """How many steps on the training problems each rule decided."""
    choices: list[Choice] = field(default_factory=list)
    mean_return: float = 0.0
    solved: int = 0
    games: int = 0
    wants_success: bool = True
    """Whether the world reports success. If not, its rewards were followed."""
    program: str = ""
    unused: list[str] = field(default_factory=list)
    """The signatures of the user's building blocks that the program does not read."""
    is_optimal: bool = False
    """Whether the list is as good as any policy in the problems that were listed."""
    confusion: Confusion | None = None
    """If the list fails, what may be the reason."""
    ending: str = "done"
    """Or else `time`, `memory`, `interrupt`, or `too_large` if no way to a goal was found, by listing or by search."""

    def tidied(self) -> "Found":
        """Return the same policy without the rules and conditions that can make no difference."""
        live = live_rules(self.rules, {choice.second for choice in self.choices})
        places = {index: place for place, index in enumerate(live)}
        kept = [choice for choice in self.choices if choice.first in live and choice.second in live]
        choices = [one._replace(first=places[one.first], second=places[one.second]) for one in kept]
        return replace(self, rules=tuple(live.values()), fired=[self.fired[index] for index in live], choices=choices)


class _Turn(NamedTuple):
    """How a round learns."""

    preferences: Preferences
    is_lean: bool = False
    """A lean round only looks for a way to the goal: it has few conditions, and all actions cost the same."""
    goes_on: bool = False
    """Whether it starts from the best list so far. A long one is seldom learnt afresh without a new fault."""


class _Material(NamedTuple):
    """What a round learns from."""

    graph: Graph
    sample: Batch
    conditions: dict[Predicate, Conditions]


Progress = Callable[[str, Found], None]
"""It is told what the search is doing now."""


class Search:
    """A search for a decision list. Unless the budget ends it, the problems and the seed decide its result."""

    def __init__(self, world: Prepared, seed: int, budget: Budget, progress: Progress) -> None:
        self.world = world
        self.found = Found(wants_success=world.reports_success)
        """The budget can stop the search on any line, so this is only ever replaced as a whole."""
        self.words = Vocabulary([], model_of([], world.hints), world.texts)
        self._rng = Random(seed)
        self._budget = budget
        self._progress = progress
        self._best: PlayedList | None = None
        self._repairer: Repairer | None = None
        self._options: Options = {}
        """What refining may add to a list."""
        self._is_solved = False
        """Whether a round's list solves all. A coached list does not count, since a round may yet make it safe."""
        self._has_gaps = False
        """Whether the last list that was learnt fails in some state of its own examples."""

    def run(self) -> Found:
        try:
            self._budget.run(self._search)
        except Stopped as stop:
            self.found = replace(self.found, ending=stop.reason)
        found = self.found.tidied()
        choices = [(choice.first, choice.second) for choice in found.choices]
        program = program_text(found.rules, found.fired, choices, self.words, self.world)
        return replace(found, program=program, unused=unused(found.rules, self.world.given))

    def _search(self) -> None:
        problems = self.world.problems
        experience = experience_of(self.world, self._rng)
        self._tell("listing small problems")
        self._bank = Bank(problems, self._rng, self.world.in_regions)
        if not self._bank.examples:
            raise Stopped("too_large")
        experience.steps += rare_steps(experience.steps, self._bank.examples, self._rng)
        self._model = model_of(experience.steps, self.world.hints)
        self.words = Vocabulary(experience.atoms, self._model, self.world.texts)
        variations = variations_of(problems, experience.states, self._bank.cutter, self._rng)
        prices = RolloutPrices.of(experience.rewards, problems[0].has_goal)
        with Workers([*problems, *variations], self._budget) as workers:
            self._real = Games(workers, problems, TUNING.games, prices)
            self._varied = Games(workers, variations or problems[:1], 1, prices)
            learnt = self._rounds()
            self._explain_failure()  # Now, since the time often ends while a list that fails is refined.
            best = self._refined(learnt)
            self._keep(best)
            self._tell("looking for choices")
            choices = choices_of(best, self._bank.graph, self._real, self._varied)
            self.found = replace(self.found, choices=choices, is_optimal=self._bank.graph.is_optimal(best.rules))

    def _rounds(self) -> list[PlayedList]:
        """Return the lists that were learnt."""
        counterexamples = Counterexamples(self._bank, self._real, self._rng)
        examples = counterexamples.first_examples()
        learnt: list[PlayedList] = []
        stalls = 0
        enough = TUNING.region_solutions if self._bank.in_regions else TUNING.solutions
        lessons = Lessons(examples, self._bank, self._model, self._real, self._rng)
        played = None
        for number, turn in enumerate(self._turns(), 1):
            if turn.goes_on and self._needs_coaching():
                learnt += self._coached(lessons)
            if learnt and self._is_past(TUNING.rounds_share):
                break
            self._tell(f"round {number}")
            best = self._best
            if played and best:
                examples = counterexamples.grown(examples, best if turn.goes_on else played)
            played = self._previewed(self._learn(examples, turn))
            repaired = self._repairer.repaired(played, self._real) if self._repairer else played
            learnt.append(repaired)
            is_fresh = not (turn.is_lean or turn.goes_on)
            stalls = 0 if best is None or repaired.failures < best.failures else stalls + is_fresh
            self._keep_if_better(repaired)
            self._is_solved |= not repaired.failures
            solutions = sum([not each.failures for each in learnt])
            if solutions >= enough or stalls == TUNING.patience:
                break
        return learnt

    def _previewed(self, rules: Rules) -> PlayedList:
        """Give up on a list that loses often, unless all do, since the first games then say little."""
        failures = self._best.failures if self._best else TUNING.preview_failures
        return self._real.preview(rules, failures if self._needs_coaching() else min(failures, TUNING.preview_failures))

    def _needs_coaching(self) -> bool:
        """Return whether dead ends may be why no list serves every state. Without any, more rules can lead back."""
        can_be_cut = self.world.problems[0].can_be_cut and not self._bank.in_regions
        often_fails = self._best is not None and self._best.failures > TUNING.coached_failures
        return can_be_cut and often_fails and self._has_gaps and not self._last.graph.viable.all()

    def _coached(self, lessons: Lessons) -> Iterator[PlayedList]:
        self._tell("coaching")
        for played in lessons.lists():
            if played.failures <= TUNING.coached_lost_share * len(played.rollouts):
                self._keep_if_better(played)
                yield played
            if not played.failures or self._is_past(TUNING.rounds_share):
                return

    def _turns(self) -> Iterator[_Turn]:
        """Yield the rounds. Once a list solves all, only those are left that start afresh with every condition.

        The first are aimed, for as long as such a list can serve all the states that it is learnt from.
        """

        def goals_are_missed() -> bool:
            return self.world.problems[0].declares_goals and not self._is_solved

        for _ in range(TUNING.aimed_rounds):
            if goals_are_missed() and not self._has_gaps:
                yield _Turn(AIMED, is_lean=True)
        for preferences in islice(cycle(TUNING.preferences), TUNING.max_rounds):
            if goals_are_missed():
                yield _Turn(preferences, is_lean=True)
            yield _Turn(preferences)
            if goals_are_missed():
                yield _Turn(preferences, goes_on=True)

    def _learn(self, examples: Sequence[Example], turn: _Turn) -> Rules:
        preferences, is_lean, goes_on = turn
        pairs_each = TUNING.sample_pairs // len(examples)
        chosen = []
        for example in examples:
            count = max(TUNING.least_sampled_states, pairs_each * example.size // len(example.pair_state))
            states = self._rng.sample(range(example.size), min(example.size, count))
            if not example.problem.declares_goals:
                states += self._where_actions_work(example)
            chosen.append(np.unique(states))
        sample = Batch(examples, chosen)
        self._last = _Material(Graph(examples, is_lean), sample, conditions_for(sample, self._model, is_lean))
        if is_lean and self.world.problems[0].can_be_cut:
            self._repairer = Repairer(self._last.graph, self._last.conditions)
        if not (is_lean and self._options):
            self._options = options_among(self._last.conditions)
        rules = Induction(*self._last, preferences).learn(self._best.rules if goes_on and self._best else ())
        self._has_gaps = self._last.graph.lost(rules) > 0
        return rules

    def _where_actions_work(self, example: Example) -> list[int]:
        """Return for each kind of action some states in which it works. To unlock a door, only one in hundreds may."""
        viable = (example.successors != DEAD_END).any(axis=1)
        _, kinds = np.unique([read(action)[0].pattern for action in example.actions], return_inverse=True)
        states = []
        for kind in np.unique(kinds):
            own = np.unique(example.pair_state[viable & (kinds[example.pair_action] == kind)]).tolist()
            states += self._rng.sample(own, min(len(own), TUNING.least_sampled_states))
        return states

    def _explain_failure(self) -> None:
        assert self._best
        if self._best.failures and self.world.problems[0].has_goal:
            self.found = replace(self.found, confusion=confusion_of(self._best.rules, *self._last))

    def _refined(self, learnt: list[PlayedList]) -> PlayedList:
        """Refine the most promising lists, and further ones while all still fail. Return the best."""
        reference = self._best
        assert reference

        def rank(real: PlayedList, varied: PlayedList) -> tuple[int, float]:
            examples_lost = len(self._bank.failed_by(real.rules)) / len(self._bank.examples)
            fragility = TUNING.fragility_price * (varied.failures / len(varied.rollouts) + examples_lost / 2)
            return real.failures, fragility - real.merit_over(reference)

        distinct = {played.rules: played for played in learnt}.values()
        if reference.failures:
            ranked = sorted(distinct, key=lambda played: (played.failures, played.size))
        else:
            solutions = [played for played in distinct if not played.failures]
            ranked = sorted(solutions, key=lambda played: rank(played, self._varied.play(played.rules)))
        refiners: list[Refiner] = []
        for number, played in enumerate(ranked, 1):
            is_further = number > TUNING.finalists
            if is_further and (any(not one.best.failures for one in refiners) or self._is_past(TUNING.refining_share)):
                break
            self._tell(f"refining list {number}")
            in_full = self._real.play(played.rules)
            refiner = Refiner(in_full, self._bank.graph, self._real, self._varied, self._keep_if_better)
            refiner.refine(self._options)
            refiners.append(refiner)
        winner = min(refiners, key=lambda refiner: rank(refiner.best, refiner.best_varied))
        self._keep(winner.best)
        self._tell("tidying")
        winner.tidy()
        return winner.best

    def _is_past(self, share: float) -> bool:
        """Return whether this share of the time is gone. If so, the result is marked as one that the time ended."""
        is_past = self._budget.elapsed > share * self._budget.seconds
        if is_past:
            self.found = replace(self.found, ending="time")
        return is_past

    def _keep_if_better(self, played: PlayedList) -> None:
        if self._best is None or played.beats(self._best):
            self._keep(played)

    def _keep(self, played: PlayedList) -> None:
        deciders = [index for rollout in played.rollouts for index in rollout.fired]
        self._best = played
        self.found = replace(
            self.found,
            rules=tuple([untranslated_rule(rule, self.world.hints.position) for rule in flattened(played.rules)]),
            fired=np.bincount(deciders, minlength=len(played.rules)).tolist(),
            mean_return=played.mean_return,
            games=len(played.rollouts),
            solved=len(played.rollouts) - played.failures,
            confusion=self.found.confusion if played.failures else None,
        )

    def _tell(self, doing: str) -> None:
        self._progress(doing, self.found)
