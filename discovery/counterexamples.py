"""Chooses what the rounds learn from: a few examples at first, and then those in which their lists fail."""

from collections.abc import Sequence
from math import log
from random import Random

from asprl.discovery.examples.bank import Bank
from asprl.discovery.examples.example import Example
from asprl.discovery.examples.graphs import Graph
from asprl.discovery.language.relations import Rules
from asprl.discovery.playing.judging import Games, PlayedList
from asprl.discovery.playing.rollouts import Player, Rollout
from asprl.discovery.tuning import TUNING
from asprl.records import State


class Counterexamples:
    """Finds them in the bank, and adds to it those that it makes from lost games."""

    def __init__(self, bank: Bank, games: Games, rng: Random) -> None:
        self._bank = bank
        self._games = games
        self._rng = rng

    def first_examples(self) -> list[Example]:
        def distance_from_preferred_size(example: Example) -> float:
            return abs(log(example.size / TUNING.preferred_states)) + self._rng.random()

        if self._bank.in_regions:
            return self._bank.examples
        examples: list[Example] = []
        for example in sorted(self._bank.examples, key=distance_from_preferred_size):
            if len(examples) < TUNING.first_examples and _states_in(examples) < TUNING.first_states:
                examples.append(example)
        return examples

    def grown(self, known: list[Example], played: PlayedList) -> list[Example]:
        """Return the examples with some in which a list fails."""
        if self._bank.in_regions:
            examples = self._with_failed_regions(played, known)
        else:
            examples = known + self._small_failures(played, known)
        while len(examples) > 1 and _states_in(examples) > TUNING.learnt_states:
            examples.remove(max(examples[:-1], key=lambda example: example.size))
        return examples

    def _small_failures(self, played: PlayedList, known: Sequence[Example]) -> list[Example]:
        """Return small problems that the rules fail. If the bank has few, cut one from a real problem that fails."""
        found = [one for one in self._bank.failed_by(played.rules) if one not in known][: TUNING.counterexamples]
        failures = self._games.stuck(played)[: TUNING.cut_failures]
        if not failures or len(found) == TUNING.counterexamples:
            return found
        players = {problem: Player(problem) for problem, _, _ in failures}
        for _ in range(TUNING.cut_attempts):
            problem, trial, rollout = self._rng.choice(failures)
            on_the_way, end = states_of(players[problem], played.rules, trial, rollout)
            # The mistake that leads to a dead end is made on the way, where fewer choices are left than at the start.
            state = self._rng.choice(self._rng.choice([[problem.start], [end], on_the_way, on_the_way]) or [end])
            example = self._bank.cut(problem, state, TUNING.counterexample_states)
            if example and example not in [*known, *found] and Graph([example]).lost(played.rules):
                return [*found, example]
        return found

    def _with_failed_regions(self, played: PlayedList, known: Sequence[Example]) -> list[Example]:
        """Return the examples with regions around some of the first rollouts that failed, and others that fail."""
        lost = self._games.stuck(played)[: TUNING.cut_failures]
        examples = [*known, *self._bank.failed_by(played.rules)[: TUNING.counterexamples]]
        for problem, trial, _ in self._rng.sample(lost, min(len(lost), TUNING.failed_regions)):
            route = tuple([action for _, action in Player(problem).trail(played.rules, trial)])
            if grown := self._bank.region(problem, route):
                examples.append(grown)
        return list({example.problem: example for example in examples}.values())


def states_of(player: Player, rules: Rules, trial: int, lost: Rollout) -> tuple[list[State], State]:
    """Return the different states in which a lost game took a step, and the one in which it ended."""
    on_the_way = list(dict.fromkeys([state for state, _ in player.trail(rules, trial)]))
    return on_the_way, State(lost.stuck, (), player.problem.start.fixed)


def _states_in(examples: Sequence[Example]) -> int:
    return sum([example.size for example in examples])
