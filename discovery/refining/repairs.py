"""Mends a list where it gets stuck in a problem that is too large to list, by trying edits from there."""

from collections.abc import Iterator, Mapping
from itertools import islice

from asprl.discovery.conditions.candidates import Conditions
from asprl.discovery.examples.graphs import Graph
from asprl.discovery.language.relations import Predicate, Rule, Rules
from asprl.discovery.playing.judging import Games, PlayedList
from asprl.discovery.playing.rollouts import Player, Rollout
from asprl.discovery.problems import Problem
from asprl.discovery.refining.advice import options_among
from asprl.discovery.refining.editing import reorderings, simplifications
from asprl.discovery.tuning import TUNING


class Repairer:
    """Edits lists with a few conditions, such as a lean round has. No edit loses a state of `graph`."""

    def __init__(self, graph: Graph, conditions: Mapping[Predicate, Conditions]) -> None:
        self._graph = graph
        self._options = options_among(conditions)
        self._purposes = [Rule(action, (one,)) for action, own in conditions.items() for one in own.purposes]

    def repaired(self, played: PlayedList, games: Games) -> PlayedList:
        """Return a list that loses fewer of the games, if there is one."""
        fruitless: set[Problem] = set()
        for _ in range(TUNING.repaired_games):
            lost = [(problem, rollout) for problem, _, rollout in games.stuck(played) if problem not in fruitless]
            if not lost or len(fruitless) == TUNING.fruitless_games:
                break
            cures = islice(self._cures(played.rules, *lost[0]), TUNING.cures)
            tried = [games.preview(rules, TUNING.preview_failures) for rules in cures]
            best = min([played, *tried], key=lambda one: one.failures)
            if best is played:
                fruitless.add(lost[0][0])
            played = best
        return played

    def _cures(self, rules: Rules, problem: Problem, rollout: Rollout) -> Iterator[Rules]:
        """Yield the edits that lead from where a rollout ended to the goal, and lose no state of a small problem."""
        player = Player(problem.variant(rollout.stuck, problem.start.fixed))
        lost = self._graph.lost(rules)
        steps = 0
        for edited in self._edits(rules, set(rollout.fired[-TUNING.circling_steps :])):
            trial = player.play(edited, 0)
            if trial.success and self._graph.lost(edited) <= lost:
                yield edited
            steps += len(trial.fired)
            if steps > TUNING.repair_trial_steps:
                return

    def _edits(self, rules: Rules, last_fired: set[int]) -> Iterator[Rules]:
        """Yield the plainest first. A condition or a rule is only added where it bears on the rollout's last steps."""
        yield from simplifications(rules)
        yield from [(*rules, rule) for rule in self._purposes]
        yield from reorderings(rules)
        narrowed = [
            (cost, index, Rule(rules[index].action, (*rules[index].conditions, literal)))
            for index in sorted(last_fired)
            for cost, literal in self._options.get(rules[index].action, ())
        ]
        for _, index, rule in sorted(narrowed, key=lambda one: one[0]):
            yield (*rules[:index], rule, *rules[index + 1 :])
        for index in sorted(last_fired, reverse=True):
            yield from [(*rules[:index], rule, *rules[index:]) for rule in self._purposes]
