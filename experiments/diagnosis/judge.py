"""What it takes to judge policies over an abstraction, whether exactly or from a sample."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, Protocol

from asprl.agent.constraints import Guard
from asprl.agent.observation import Observation
from asprl.agent.policy import Decision, Policy
from asprl.agent.table import Row
from asprl.records import State, View

Answer = Literal["good_enough", "too_coarse", "undecided"]
Search = Literal["complete", "estimated", "partial", "lucky", "no goal"]
"""How the optimum was found. It is known if the search was complete, and has a margin if it was estimated.

The others give only the return of the best plans found, which in a lucky search no policy may be able to reach.
"""

_GOOD_ENOUGH = 0.01
"""Of the optimal return, the share that may be lost."""
_ATOMS_PER_STEP = 40


class NoGraph(Exception):
    """The world's state graph cannot be had. The message says why, and what would help."""


def too_many_states(advice: str = "") -> NoGraph:
    reason = "The world has too many states for its optimum to be known. A smaller world would decide it."
    return NoGraph(f"{reason} {advice}".strip())


class RegretExample(NamedTuple):
    """A state, as the abstraction sees it, with what each action loses there."""

    seen: Observation
    weight: float
    """How often it is met."""
    regrets: dict[str, float]
    """For each concrete action, how much less it is worth than the best."""

    def regret_of(self, abstract: str) -> float:
        group = self.seen.view.actions[abstract]
        return sum(map(self.regrets.__getitem__, group)) / len(group)

    def regret_under(self, policy: Policy) -> float:
        chances = policy.probabilities(self.seen.row, self.seen.view.actions)
        return sum(chance * self.regret_of(abstract) for abstract, chance in chances.items())

    def best_actions(self) -> list[str]:
        return [action for action, regret in self.regrets.items() if regret <= 0]


class Assessment(NamedTuple):
    """What a policy over the abstraction returns, and where it loses."""

    policy: Policy
    total: float
    """Its expected return."""
    margin: float
    """Of its loss against the optimum: half the width of a 95% interval, or 0 if that is exact."""
    lost: dict[str, float]
    """By label: expected visits times regret. These add up to the policy's loss."""
    visits: dict[str, float]
    """By label, for each episode."""
    examples: list[RegretExample]
    """States that it meets, and that the best actions lead to."""
    total_margin: float = 0.0


class Verdict(NamedTuple):
    """Whether an abstraction is good enough, with the figures behind that. It is undecided until shown otherwise."""

    method: str
    search: Search
    optimum: float
    best: Assessment
    """Of the best policy that was found over the abstraction."""
    learnt: Assessment
    optimum_margin: float = 0.0
    answer: Answer = "undecided"
    reason: str = ""
    """What shows it, or else what would decide it."""

    def decided(self, answer: Answer, reason: str = "") -> "Verdict":
        return self._replace(answer=answer, reason=reason)

    def undecided(self, reason: str) -> "Verdict":
        return self.decided("undecided", reason)


class Judge(Protocol):
    """Judges policies in one world, whose optimum is worked out once. `text` is the abstraction's program."""

    optimum: float
    knows_optimum: bool
    """If not, `optimum` is an estimate, or only the return of the best plans found."""
    is_blind: bool
    """Whether the world has a goal, and the search stopped short of it."""
    method: str
    """How the figures were found, and how sure they are."""

    def assess(self, text: str | None, policy: Policy, guard: Guard | None = None) -> Assessment: ...

    def best(self, text: str | None, known: Sequence[Assessment] = ()) -> Assessment:
        """Return the best policy that it finds over the abstraction, which is no worse than those `known`."""

    def verdict(self, text: str | None, policy: Policy, guard: Guard | None) -> Verdict:
        """Return the verdict on the abstraction, with the figures of a learnt policy."""


def tolerance(optimum: float) -> float:
    """Return how much an abstraction may lose and still be good enough."""
    return max(_GOOD_ENOUGH * abs(optimum), 1e-6)


def work_of(state: State, with_fixed: bool = False) -> int:
    """Return what a step to this state counts towards a budget. Budgets are in work, so that load changes nothing."""
    return 1 + (len(state.facts) + len(state.actions) + with_fixed * len(state.fixed)) // _ATOMS_PER_STEP


def concrete_chances(view: View, abstract_chances: dict[str, float]) -> dict[str, float]:
    """Return the probability of each concrete action, given that of each abstract one."""
    chances: dict[str, float] = defaultdict(float)
    for abstract, chance in abstract_chances.items():
        group = view.actions[abstract]
        for action in group:
            chances[action] += chance / len(group)
    return chances


def least_regret(examples: Iterable[RegretExample]) -> Policy:
    """Return the policy that takes, in each row, the abstract action with the least regret over the examples.

    Of equally good ones it takes that which covers fewest actions, as it is the likeliest to stay good elsewhere,
    and then that which fewest rows offer, so that one ranking serves them all.
    """
    totals: dict[Row, dict[str, tuple[float, float]]] = {}
    visits: dict[Row, float] = defaultdict(float)
    for example in examples:
        row = example.seen.row
        sums = totals.setdefault(row, dict.fromkeys(row[1], (0.0, 0.0)))
        visits[row] += example.weight
        for abstract, group in example.seen.view.actions.items():
            regret, size = sums[abstract]
            sums[abstract] = regret + example.weight * example.regret_of(abstract), size + len(group)
    rows = {}
    offers = Counter(abstract for _, actions in totals for abstract in actions)
    for row, sums in totals.items():
        values = {abstract: round(-regret / visits[row], 9) + 0 for abstract, (regret, _) in sums.items()}
        best = max(sums, key=lambda abstract: (values[abstract], -sums[abstract][1], -offers[abstract]))
        rows[row] = Decision({best: 1.0}, values, counted_visits(visits[row]))
    return Policy(rows)


def imitating(examples: Sequence[RegretExample], sharpness: float) -> Policy:
    """Return a random policy, which takes an abstract action the more often, the more often it is the best."""
    shares: dict[Row, dict[str, float]] = {}
    for example in examples:
        sums = shares.setdefault(example.seen.row, dict.fromkeys(example.seen.row[1], 1e-9))
        for abstract, group in example.seen.view.actions.items():
            sums[abstract] += example.weight * sum(example.regrets[action] <= 0 for action in group) / len(group)
    rows = least_regret(examples).rows
    for row, sums in shares.items():
        weights = {abstract: (share / max(sums.values())) ** sharpness for abstract, share in sums.items()}
        rows[row].probabilities = normalised(weights)
    return Policy(rows)


def normalised(weights: dict[str, float]) -> dict[str, float]:
    """Return weights as probabilities, without those that are too small to matter."""
    kept = {action: weight for action, weight in weights.items() if weight > 0.002 * max(weights.values())}
    return {action: weight / sum(kept.values()) for action, weight in kept.items()}


def counted_visits(expected: float) -> int:
    """Return the visits in a hundred episodes, as a policy that was never trained reports them."""
    return max(1, round(100 * expected))
