"""A policy in few lines, and where the policies of several seeds differ."""

from collections import Counter
from collections.abc import Sequence
from heapq import nlargest

from msgspec import Struct

from asprl.agent.policy import Decision, Policy
from asprl.agent.table import Row
from asprl.experiments.printing import cut, some
from asprl.experiments.runs.policies import SeedPolicy


class Line(Struct):
    """The rows of one label that make the same choice."""

    label: str
    row: Row
    """The most visited of them."""
    probabilities: dict[str, float]
    value: float | None
    visits: int
    passed_over: list[str]
    first: bool
    """Whether it is its label's first line."""

    def cells(self) -> tuple[str, ...]:
        label = cut(self.label, 70) if self.first else ""
        value = "" if self.value is None else f"{self.value:.3g}"
        return (
            label,
            cut(choice_text(self.probabilities), 44),
            value,
            f"{self.visits:,}",
            cut(" ".join(self.passed_over), 40),
        )


class Disagreement(Struct):
    label: str
    seeds: dict[str, list[int]]
    """By choice, the seeds that make it."""

    def cells(self) -> tuple[str, str]:
        choices = (f"{cut(choice, 40)}: seed {some(seeds, ', ', 4)}" for choice, seeds in self.seeds.items())
        return cut(self.label, 70), some(list(choices), "; ", 3)


def choice_text(probabilities: dict[str, float]) -> str:
    if len(probabilities) == 1:
        return next(iter(probabilities))
    return ", ".join(f"{action} {p:.0%}" for action, p in sorted(probabilities.items(), key=lambda pair: -pair[1]))


def policy_lines(policy: Policy, labels: int) -> list[Line]:
    """Return the lines of the most visited labels."""
    visits = {label: sum(policy.rows[row].visits for row in rows) for label, rows in policy.labels.items()}
    return [line for label in nlargest(labels, visits, key=visits.__getitem__) for line in _lines(policy, label)]


def disagreements(policies: Sequence[SeedPolicy], most: int) -> tuple[list[Disagreement], int]:
    """Return the most visited labels in which the seeds' likeliest actions differ, and how many such there are."""
    choices: dict[Row, dict[str, list[int]]] = {}
    visits: Counter[Row] = Counter()
    for learnt in policies if len(policies) > 1 else ():
        for row, decision in learnt.policy.rows.items():
            choices.setdefault(row, {}).setdefault(_likeliest(decision.probabilities), []).append(learnt.seed)
            visits[row] += decision.visits
    found: dict[str, Disagreement] = {}
    for row, _ in visits.most_common():
        if len(choices[row]) > 1 and row[0] not in found:
            found[row[0]] = Disagreement(row[0], dict(sorted(choices[row].items(), key=lambda pair: -len(pair[1]))))
    return list(found.values())[:most], len(found)


def agreement(policies: Sequence[SeedPolicy], row: Row) -> float:
    """Return the share of the seeds whose likeliest action in a row is that of the first."""
    choices = [_likeliest(learnt.policy.probabilities(row, row[1])) for learnt in policies]
    return choices.count(choices[0]) / len(choices)


def _likeliest(probabilities: dict[str, float]) -> str:
    return max(probabilities, key=probabilities.__getitem__)


def _lines(policy: Policy, label: str) -> list[Line]:
    groups: dict[str, list[tuple[Row, Decision]]] = {}
    for row in policy.labels[label]:
        groups.setdefault(choice_text(policy.rows[row].probabilities), []).append((row, policy.rows[row]))
    lines: list[Line] = []
    for group in groups.values():
        decision = group[0][1]
        values = [decision.values[action] for action in decision.probabilities if action in decision.values]
        others = sorted({action for row, _ in group for action in row[1]} - decision.probabilities.keys())
        visits = sum(each.visits for _, each in group)
        lines.append(
            Line(label, group[0][0], decision.probabilities, max(values, default=None), visits, others, not lines)
        )
    return lines
