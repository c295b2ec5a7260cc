"""The half of the default learner that learns from returns, and makes a policy that needs no loop-breaking."""

from math import inf, log2, sqrt
from random import Random
from typing import Any

from msgspec import Struct, convert, to_builtins

from asprl.agent.choices import any_of, best_of
from asprl.agent.learners.adaptive.episode_graph import EpisodeGraph
from asprl.agent.learners.lambda_return import LambdaReturn, initial_share, step_size
from asprl.agent.observation import Observation, Transition, score_of
from asprl.agent.policy import Decision, Policy, least_acceptable
from asprl.agent.table import Row
from asprl.records import State

SIGNIFICANT = 2.5
"""In standard errors, how far an action must be ahead of a narrower one to be preferred."""
MOST_DEFEATS = 0.1
"""A narrower action that is beaten more often than this gets no benefit of the doubt."""
FAILURE_AVERAGING = 0.05
MOST_EXPLORATION = 0.1
"""While episodes fail, it explores as often as they do, so that bad habits do not outlast its early exploration."""
EXIT_FADING = 0.9
"""For each episode that leaves a row."""
EXIT_PRIOR = 0.3
"""Every acceptable action counts as having been this much of an exit, so a little-known row is more random."""
PERCENT = 100
LEAST_PERCENT = 4
"""A less likely action is left out of the policy."""


class RowRecord(Struct):
    variance: float = 0.0
    """Of the targets of the row's updates."""
    exits: dict[str, float] = {}
    """Fading counts of the actions by which episodes got on from a concrete state, detours left out."""
    defeats: dict[str, float] = {}
    """The recent share of each action's updates in which another had beaten it in the same concrete state."""
    endings: dict[str, tuple[int, float]] = {}
    """How often each action ended an episode, and the highest reward that it did so with."""


class ReturnsRecord(Struct):
    coverage: dict[str, tuple[int, int]] = {}
    """The fewest and the most concrete actions that each abstract action has covered."""
    lowest_return: float | None = None
    failures: float = 0.0
    """The recent share of its own episodes that ran out of time, with the lowest return or below `best_finished`."""
    best_finished: float | None = None
    """The highest return of an episode that ended before its time."""
    best_ending: float = 0.0
    """The highest reward of a last step. If that is positive, an action whose endings all pay nothing is fatal."""
    last_loop: int = 0
    """The last episode in which the preferred actions went round in a circle."""


class Returns(LambdaReturn):
    """`LambdaReturn`, with three additions.

    In a deterministic world, it learns from the best way through the states of an episode, not the way that it went.
    Where values are too close to tell apart, it prefers the narrower action: that whose number of concrete actions
    varies less. A broad one leaves more to chance, and more still in a larger world.
    If the preferred actions still run into loops, its policy is random, and imitates how training got out of them.
    """

    def __init__(self, gamma: float) -> None:
        super().__init__(gamma)
        self._record = ReturnsRecord()
        self._rows: dict[Row, RowRecord] = {}

    def begin_episode(self, rng: Random) -> None:
        super().begin_episode(rng)
        self._epsilon = max(self._epsilon, min(self._record.failures, MOST_EXPLORATION))
        self._meant: set[tuple[State, str]] = set()
        """Its own choices, apart from those made only to explore."""
        self._streak: set[State] = set()
        """The states since the last step that did not take the preferred action."""

    def choose(self, seen: Observation) -> str:
        values = self.table.among(seen.row, seen.view.actions)
        allowed = self._tries.least_tried(seen.state, values, self._patience)
        choices = allowed if allowed is values else self._ways_out(seen, values)
        best = best_of(choices, self._rng)
        action = preferred = self._narrowest_tied(seen.row, choices, best)
        if self._rng.random() < self._epsilon:
            action = any_of(list(allowed), self._rng)
        else:
            rival = self._rival(seen.row, choices, best, preferred)
            if rival and self._rng.random() < 0.5:
                action = rival
        overridden = allowed is not values and self._overridden(seen.row, values, choices, preferred)
        if overridden and seen.state in self._streak:
            self._record.last_loop = self._episodes + 1
        if action == preferred:
            self._meant.add((seen.state, action))
        if overridden or action != preferred:
            self._streak.clear()
        else:
            self._streak.add(seen.state)
        return action

    def _overridden(self, row: Row, values: dict[str, float], choices: dict[str, float], chosen: str) -> bool:
        """Whether breaking a loop has ruled out the action that would otherwise be preferred."""
        wanted = self._narrowest_tied(row, values, max(values, key=values.__getitem__))
        return wanted not in choices and values[wanted] != values[chosen]

    def _ways_out(self, seen: Observation, values: dict[str, float]) -> dict[str, float]:
        """Return the actions tried least in a state that has recurred. Giving up is no way out of a loop."""
        record = self._rows.get(seen.row)
        if record and record.endings:
            best = max(values.values())
            updates = self._updates[seen.row]
            final = {action for action, (times, _) in record.endings.items() if times == updates[action]}
            values = {action: value for action, value in values.items() if value == best or action not in final}
        return self._tries.least_tried(seen.state, values, self._patience)

    def _breadth(self, action: str) -> int:
        """Return by how much the number of concrete actions that it covers has varied."""
        fewest, most = self._record.coverage.get(action, (1, 1))
        return most - fewest

    def _narrower(self, values: dict[str, float], action: str) -> list[str]:
        breadth = self._breadth(action)
        return [other for other in values if self._breadth(other) < breadth] if breadth else []

    def _narrowest_tied(self, row: Row, values: dict[str, float], best: str) -> str:
        tied = [action for action in self._narrower(values, best) if not self._clearly_worse(row, action, best)]
        record = self._rows.get(row) if tied else None
        if record:
            tied = [action for action in tied if record.defeats.get(action, 0.0) <= MOST_DEFEATS]
        if tied:
            return min(tied, key=lambda action: (self._breadth(action), -values[action]))
        return best

    def _clearly_worse(self, row: Row, action: str, other: str) -> bool:
        values = self.table[row]
        updates = self._updates.get(row)
        if not updates or not updates[action] or not updates[other]:
            return False
        # An average with the step size s has about s/2 of the variance of its targets.
        variance = self._rows[row].variance * (step_size(updates[action]) + step_size(updates[other])) / 2
        return values[other] - values[action] > SIGNIFICANT * sqrt(variance)

    def _rival(self, row: Row, values: dict[str, float], best: str, preferred: str) -> str | None:
        """Return an action that needs more tries to settle whether the broader or the narrower one is better."""
        if values[preferred] < values[best]:
            return best
        updates = self._updates.get(row, {})
        for action in self._narrower(values, preferred):
            few_tries = updates and updates[action] < 2 * log2(1 + updates[preferred])
            if few_tries or not self._clearly_worse(row, action, preferred):
                return action
        return None

    def update(self, transition: Transition) -> None:
        coverage = self._record.coverage
        for action, covered in transition.seen.view.actions.items():
            size = len(covered)
            fewest, most = coverage.get(action) or coverage.setdefault(action, (size, size))
            if not fewest <= size <= most:
                coverage[action] = (min(fewest, size), max(most, size))
        super().update(transition)

    def _move(self, transition: Transition, target: float) -> None:
        row = transition.seen.row
        error = target - self.table[row][transition.abstract]
        super()._move(transition, target)
        record = self._rows.get(row) or self._rows.setdefault(row, RowRecord())
        record.variance += step_size(sum(self._updates[row].values()) - 1) * (error * error - record.variance)
        if transition.abstract in record.defeats:
            record.defeats[transition.abstract] *= 1 - step_size(self._updates[row][transition.abstract])

    def end_episode(self) -> None:
        path = self._path
        is_noisy = self._patience > 1
        has_detour = len({step.seen.state for step in path}) < len(path)
        if is_noisy or not has_detour:
            super().end_episode()
            led_on = list({step.seen.state: step for step in path}.values())
        else:
            self._episodes += 1
            graph = EpisodeGraph(path, self._gamma, self._value)
            for step, target, beaten in graph.targets():
                self._move(step, target)
                if beaten:
                    self._count_defeat(step)
            led_on = list(graph.best_path())
        record = self._record
        last = path[-1]
        total = score_of(path)
        lowest = record.lowest_return = total if record.lowest_return is None else min(record.lowest_return, total)
        if last.successor is None:
            self._count_ending(last, total)
        finished = lowest if record.best_finished is None else record.best_finished
        failed = last.successor is not None and (total == lowest or total < finished)
        if total > lowest and not failed:
            self._count_exits(led_on)
        if self._meant:
            record.failures += FAILURE_AVERAGING * (failed - record.failures)

    def _count_defeat(self, step: Transition) -> None:
        defeats = self._rows[step.seen.row].defeats
        size = step_size(self._updates[step.seen.row][step.abstract])
        defeats[step.abstract] = defeats.get(step.abstract, 0.0) + size

    def _count_ending(self, last: Transition, total: float) -> None:
        record = self._record
        endings = self._rows[last.seen.row].endings
        times, highest = endings.get(last.abstract, (0, -inf))
        endings[last.abstract] = (times + 1, max(highest, last.reward))
        record.best_ending = max(record.best_ending, last.reward)
        record.best_finished = total if record.best_finished is None else max(record.best_finished, total)

    def _count_exits(self, steps: list[Transition]) -> None:
        steps = [step for step in steps if (step.seen.state, step.abstract) in self._meant]
        for row in {step.seen.row for step in steps}:
            record = self._rows[row]
            record.exits = {action: count * EXIT_FADING for action, count in record.exits.items()}
        for step in steps:
            exits = self._rows[step.seen.row].exits
            exits[step.abstract] = exits.get(step.abstract, 0.0) + 1

    def policy(self) -> Policy:
        loops = self._record.last_loop > self._episodes / 2
        return Policy({row: self._decision(row, loops) for row in self.table if row in self._rows})

    def _decision(self, row: Row, loops: bool) -> Decision:
        values = self._values_without_optimism(row)
        record = self._rows[row]
        fatal = {action for action, (_, reward) in record.endings.items() if reward <= 0 < self._record.best_ending}
        if fatal.issuperset(values):
            values = dict.fromkeys(row[1], 0.0) | values
        best = self._narrowest_tied(row, values, max(values, key=lambda action: (values[action], action not in fatal)))
        if not loops:  # The way that episodes have really been going is proven, and a fresh lead in value is not.
            best = max(values, key=lambda a: (a not in fatal, record.exits.get(a, 0.0) + (a == best)))
        weights = {best: 1.0}
        if loops:
            least = least_acceptable(values[best])
            for action in row[1]:
                if action not in fatal:
                    prior = EXIT_PRIOR if values.get(action, least) >= least else 0.0
                    weights[action] = weights.get(action, 0.0) + record.exits.get(action, 0.0) + prior
        return Decision(_in_whole_percent(weights), values, self.table.visits[row])

    def _values_without_optimism(self, row: Row) -> dict[str, float]:
        """Return the values of the tried actions. Those of little-tried ones err on the low side."""
        values = {}
        for action, updates in self._updates[row].items():
            if updates:
                share = initial_share(updates)
                learnt = self.table[row][action] - share * self.table.initial
                values[action] = min(learnt, learnt / (1 - share))
        return values

    def save(self) -> Any:
        rows = [self._rows.get(row) for row in self.table]
        return {**super().save(), "record": to_builtins(self._record), "rows": to_builtins(rows)}

    def load(self, saved: Any) -> None:
        super().load(saved)
        self._record = convert(saved["record"], ReturnsRecord)
        rows = zip(self.table, convert(saved["rows"], list[RowRecord | None]), strict=True)
        self._rows = {row: record for row, record in rows if record}


def _in_whole_percent(weights: dict[str, float]) -> dict[str, float]:
    """Return probabilities, the likeliest first, that print exactly."""
    least = min(max(weights.values()), sum(weights.values()) * LEAST_PERCENT / PERCENT)
    kept = sorted((action for action in weights if weights[action] >= least), key=lambda action: -weights[action])
    kept = kept[: PERCENT // LEAST_PERCENT]
    total = sum(weights[action] for action in kept)
    shares = {action: int(PERCENT * weights[action] / total) for action in kept}
    shares[kept[0]] += PERCENT - sum(shares.values())
    return {action: share / PERCENT for action, share in shares.items()}
