"""From a decision list to a policy over the user's labels, with only the rules that the program lacks."""

from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from asprl.abstraction_service.completion import complete
from asprl.agent.observation import Observation
from asprl.agent.policy import Decision, Policy
from asprl.agent.table import Row
from asprl.discovery.writing.additions import AddedRules
from asprl.protocols import Solver
from asprl.records import Program

_MOST_STATES = 4000
"""The policy is fitted to no more, since each takes the solver another call."""
_ENOUGH_STATES = 5
_ENOUGH_SHARE = 0.05
"""A rule that decided fewer states than either is kept: the program may agree with it there by accident."""


class Advised(Policy):
    """Takes the advice wherever there is some, and else does as `policy` does."""

    def __init__(self, policy: Policy, action: str) -> None:
        super().__init__(policy.rows)
        self._action = action

    def choose(self, seen: Observation, rng: Random) -> str:
        return self._action if self._action in seen.view.actions else super().choose(seen, rng)


def always_advised(policy: Policy, action: str) -> Policy:
    """Return a policy that can be stored, and that takes the advice under each label that `policy` knows."""
    rows = {
        (label, tuple(sorted([*actions, action]))): Decision({action: 1.0}, {}, decision.visits)
        for (label, actions), decision in policy.rows.items()
    }
    return Policy(rows)


class _Situation(NamedTuple):
    """A state, as the program and the list see it."""

    label: str
    groups: dict[str, frozenset[str]]
    """What the program's own abstract actions cover."""
    rests: tuple[str, ...]
    matches: dict[int, frozenset[str]]
    """The actions of each rule that matches any, by the rule's index."""

    @property
    def decider(self) -> int:
        return min(self.matches)

    def offered(self, kept: Sequence[int], advised: str) -> dict[str, frozenset[str]]:
        """Return what each abstract action covers if only these rules are added."""
        advice = next((self.matches[index] for index in kept if index in self.matches), frozenset())
        groups = {name: group - advice if name in self.rests else group for name, group in self.groups.items()}
        return {name: group for name, group in sorted([*groups.items(), (advised, advice)]) if group}

    def agreeing(self, kept: Sequence[int], advised: str) -> set[str]:
        """Return the abstract actions that do as the whole list does. A later rule may not stand in for an earlier."""
        wanted = self.matches[self.decider]
        names = {name for name, group in self.offered(kept, advised).items() if group <= wanted}
        return names if self.decider in kept else names - {advised}


def fitted(
    advice: AddedRules, text: str, met: Sequence[Observation], otherwise: Policy, solver: Solver
) -> tuple[list[int], Policy]:
    """Return the rules that are needed, and a policy that acts as the whole list does in the states that were `met`.

    `text` is the program with all the advice. Where no rule matches, the policy does as `otherwise` does.
    """
    distinct = list({seen.state: seen for seen in met}.values())
    sample = Random(0).sample(distinct, min(len(distinct), _MOST_STATES))
    shown = Program(complete(text).program.text, (f"{advice.predicate}/2",))
    situations = []
    rows: dict[Row, Decision] = {}
    for seen, answers in zip(sample, solver.solve(shown, [seen.state for seen in sample]), strict=True):
        matches: dict[int, frozenset[str]] = {}
        for _, number, action in answers[0]:
            matches[int(number) - 1] = matches.get(int(number) - 1, frozenset()) | {action}
        if matches:
            groups = {name: frozenset(group) for name, group in seen.view.actions.items() if name != advice.action}
            situations.append(_Situation(seen.view.label, groups, seen.view.rests, matches))
        else:
            rows[seen.row] = Decision(otherwise.probabilities(seen.row, seen.view.actions), {}, 1)
    kept = list(range(len(advice.rules)))
    decided = Counter([situation.decider for situation in situations])
    enough = max(1, min(_ENOUGH_STATES, _ENOUGH_SHARE * len(situations)))
    # From the last, since a rule cannot go while a later one would offer wrong advice in its place.
    for index in [index for index in reversed(kept) if decided[index] >= enough]:
        fewer = [other for other in kept if other != index]
        if _carries_over(_policy(situations, fewer, advice.action, rows), situations, fewer, advice.action):
            kept = fewer
    return kept, _policy(situations, kept, advice.action, rows)


def _policy(situations: Sequence[_Situation], kept: Sequence[int], advised: str, rows: dict[Row, Decision]) -> Policy:
    """Return the policy that takes, in each row, what most often agrees with the list. The advice wins a tie."""
    agreements: dict[Row, Counter[str]] = {}
    visits = Counter[Row]()
    for situation in situations:
        row = situation.label, tuple(situation.offered(kept, advised))
        agreements.setdefault(row, Counter()).update(situation.agreeing(kept, advised))
        visits[row] += 1
    rows = dict(rows)
    for row, counts in agreements.items():
        if row[1]:
            _, _, best = max([(counts[name], name == advised, name) for name in row[1]])
            rows[row] = Decision({best: 1.0}, {}, visits[row])
    return Policy(rows)


def _carries_over(policy: Policy, situations: Sequence[_Situation], kept: Sequence[int], advised: str) -> bool:
    """Return whether the policy agrees with the list, even by its labels alone, as it acts in rows that are new."""
    for situation in situations:
        offered = tuple(situation.offered(kept, advised))
        if not offered:
            return False
        by_row = policy.probabilities((situation.label, offered), offered)
        by_label = policy.probabilities((situation.label, ()), offered)
        if not {*by_row, *by_label} <= situation.agreeing(kept, advised):
            return False
    return True
