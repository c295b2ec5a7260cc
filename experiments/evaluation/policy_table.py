"""A policy in few lines, and where the policies of several seeds differ."""

from collections import Counter
from collections.abc import Sequence
from heapq import nlargest

from msgspec import Struct

from asprl.agent.policy import Policy
from asprl.agent.table import Row
from asprl.experiments.printing import cut, percent, some
from asprl.experiments.runs.policies import SeedPolicy

_MOST_CHOICES = 3
"""A label whose rows make more different choices than this is shown as a ranking."""
_MOST_RANKED = 18


class Line(Struct):
    """The rows of one label that make the same choice, or one place in the label's ranking."""

    label: str
    row: Row
    """The most visited of them."""
    probabilities: dict[str, float]
    value: float | None
    visits: int
    passed_over: list[str]
    first: bool
    """Whether it is its label's first line."""
    rank: int | None = None
    """In a ranking, the first action on offer is taken. Its visits are those of the rows that take it."""

    def choice(self) -> str:
        return choice_text(self.probabilities) if self.rank is None else f"{self.rank}. {', '.join(self.probabilities)}"

    def cells(self) -> tuple[str, ...]:
        label = cut(self.label, 70) if self.first else ""
        value = "" if self.value is None else f"{self.value:.3g}"
        return label, cut(self.choice(), 44), value, f"{self.visits:,}", cut(" ".join(self.passed_over), 40)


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


def policy_lines(policy: Policy, most: int) -> list[Line]:
    """Return the lines of the most visited label, and of as many of the next as fit in `most` lines."""
    visits = {label: sum(policy.rows[row].visits for row in rows) for label, rows in policy.labels.items()}
    lines: list[Line] = []
    for label in nlargest(most, visits, key=visits.__getitem__):
        own = _lines(policy, label)
        if lines and len(lines) + len(own) > most:
            break
        lines += own
    return lines


def ranked_share(policy: Policy, lines: Sequence[Line]) -> float | None:
    """Return the share of the visits in which the rankings among these lines choose as the policy does, if any."""
    followed = visits = 0.0
    for label in (line.label for line in lines if line.first and line.rank):
        ranks = policy.ranks(label)
        for row in policy.labels[label]:
            decision = policy.rows[row]
            best = min(row[1], key=lambda action: ranks.get(action, len(ranks) + 1))
            followed += decision.visits * (best in decision.probabilities)
            visits += decision.visits
    return followed / visits if visits else None


def ranking_note(share: float | None) -> str:
    if share is None:
        return ""
    note = "Numbered actions are a ranking: the first that is on offer is taken"
    return f"{note}." if share == 1 else f"{note}, in {percent(share)} of the visits."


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
    groups: dict[str, list[Row]] = {}
    for row in policy.labels[label]:
        groups.setdefault(choice_text(policy.rows[row].probabilities), []).append(row)
    if len(groups) > _MOST_CHOICES:
        return _ranking(policy, label)
    lines: list[Line] = []
    for rows in groups.values():
        decision = policy.rows[rows[0]]
        values = [decision.values[action] for action in decision.probabilities if action in decision.values]
        others = sorted({action for row in rows for action in row[1]} - decision.probabilities.keys())
        visits = sum(policy.rows[row].visits for row in rows)
        lines.append(Line(label, rows[0], decision.probabilities, max(values, default=None), visits, others, not lines))
    return lines


def _ranking(policy: Policy, label: str) -> list[Line]:
    """An action has a value in each row, and none that holds for all. The last line passes over those not shown."""
    ranks = policy.ranks(label)
    order = sorted(ranks, key=ranks.__getitem__)
    lines: list[Line] = []
    for action in order[:_MOST_RANKED]:
        offering = [row for row in policy.labels[label] if action in row[1]]
        taken = sum(policy.rows[row].visits * policy.rows[row].probabilities.get(action, 0) for row in offering)
        lines.append(Line(label, offering[0], {action: 1.0}, None, round(taken), [], not lines, ranks[action]))
    lines[-1].passed_over = order[_MOST_RANKED:]
    return lines
