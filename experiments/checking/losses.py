"""Where an abstraction loses return, and what would tell those states apart."""

from collections import Counter
from collections.abc import Callable, Sequence
from heapq import nlargest

from msgspec import Struct

from asprl.agent.policy import Policy
from asprl.environment.pictures import Picture, as_text
from asprl.experiments.diagnosis.judge import Assessment, RegretExample
from asprl.experiments.diagnosis.splits import Split, find_splits
from asprl.experiments.launch.services import Services
from asprl.records import State


class Loss(Struct):
    """The return that is lost in one abstract state."""

    label: str
    lost: float
    """By the learnt policy: expected visits times regret against the optimal values."""
    lost_at_best: float
    """The same for the best policy found over the abstraction."""
    visits: float
    """By the learnt policy, in an episode."""


class ShownState(Struct):
    """One of the states of a contrast."""

    facts: tuple[str, ...]
    picture: str
    best: list[str]
    """Its optimal actions."""


class Contrast(Struct):
    """States of one row that need different actions. The rule holds in the first, and not in the second."""

    label: str
    states: list[ShownState]
    rule: str | None


def losses_of(learnt: Assessment, best: Assessment) -> list[Loss]:
    """Return what two policies lose in each abstract state, the worst first."""
    losses = []
    for label in learnt.lost | best.lost:
        figures = [each.get(label, 0.0) for each in (learnt.lost, best.lost, learnt.visits)]
        losses.append(Loss(label, *map(_tidy, figures)))
    return sorted(losses, key=lambda loss: (-loss.lost, -loss.lost_at_best, -loss.visits, loss.label))


def commonest_label(examples: Sequence[RegretExample]) -> tuple[str, float]:
    """Return the label that most states have, with its share of the different states."""
    counts = Counter({example.seen.state: example.seen.view.label for example in examples}.values())
    return next(((label, count / counts.total()) for label, count in counts.most_common(1)), ("", 0.0))


def contrast_of(
    text: str, best: Assessment, picture: Callable[[State], Picture], services: Services
) -> Contrast | None:
    """Look into the abstract state in which even the best policy loses most."""
    label = max(best.lost, key=best.lost.__getitem__)
    splits = find_splits(text, best.examples, best.policy, services.solver(), 1, label)
    pair = _pair(best.examples, best.policy, label, splits[0] if splits else None)
    states = []
    for example in pair:
        state = example.seen.world_state
        states.append(ShownState(state.all_facts(), as_text(picture(state)), example.best_actions()))
    return Contrast(label, states, splits[0].rule if splits else None) if pair else None


def _pair(examples: Sequence[RegretExample], policy: Policy, label: str, split: Split | None) -> list[RegretExample]:
    """Return a state in which the policy goes wrong, and the likest one of its row that needs another action."""
    own = {place: example for place, example in enumerate(examples) if example.seen.view.label == label}
    picks = split.picks if split else {}
    helped = [own[place] for place, actions in picks.items() if set(actions) <= set(own[place].best_actions())]
    wrong = nlargest(20, helped or own.values(), key=lambda example: example.weight * example.regret_under(policy))
    matched = {own[place].seen.state for place in picks}
    others = [e for place, e in own.items() if e.seen.state not in matched and (not split or place in split.tried)]
    pairs = [
        (one, other)
        for one in wrong
        for other in others
        if one.seen.row == other.seen.row
        and not set(one.best_actions()) & set(other.best_actions())
        and not any(one.regret_of(a) <= 0 and other.regret_of(a) <= 0 for a in one.seen.row[1])
    ]
    return list(min(pairs, key=_difference)) if pairs else wrong[:1]


def _difference(pair: tuple[RegretExample, RegretExample]) -> int:
    one, other = (example.seen.state for example in pair)
    return len(set(one.facts) ^ set(other.facts)) + len(one.fixed ^ other.fixed)


def _tidy(number: float) -> float:
    return round(number, 9) + 0.0  # Adding 0 turns -0 into 0.
