"""What a problem's episodes are measured by: their steps, their `total-cost` or their `reward`."""

from typing import Literal

from asprl.environment.pddl.declarations import Sections
from asprl.environment.pddl.model import Domain
from asprl.environment.pddl.syntax import Form

Metric = Literal["steps", "total-cost", "reward"]

METRIC_FACTS: dict[Metric, str] = {"steps": "countsSteps", "total-cost": "countsCost", "reward": "countsReward"}
"""A problem has one of these fixed facts where its metric is not the usual one of its domain."""

_HONOURED: dict[tuple[str, str], Metric] = {
    ("minimize", "total-cost"): "total-cost",
    ("minimize", "total-time"): "steps",
    ("maximize", "reward"): "reward",
    ("maximize", "goal-achieved"): "steps",
    ("maximize", "goal-probability"): "steps",
}
_OPPOSITE = {"minimize": "maximize", "maximize": "minimize"}


def usual_metric(domain: Domain) -> Metric:
    if "total-cost" in domain.totals:
        return "total-cost"
    return "reward" if "reward" in domain.totals else "steps"


def metric_of(fixed: frozenset[str], domain: Domain) -> Metric:
    return next((metric for metric, fact in METRIC_FACTS.items() if fact in fixed), usual_metric(domain))


def read_metric(sections: Sections, domain: Domain) -> Metric:
    """Without a `:metric`, PDDL counts steps, and PPDDL counts rewards if there are any."""
    if not sections.all(":metric"):
        pays_at_goal = domain.requires_rewards and sections.all(":goal-reward")
        return "reward" if pays_at_goal or "reward" in domain.totals else "steps"
    form = sections.one(":metric")
    direction = form.word(1, "minimize or maximize")
    if direction not in _OPPOSITE:
        raise form.unexpected(direction, "minimize or maximize")
    quantity = form.bracketed(form.operands(2, "minimize or maximize, and an expression")[1])
    if quantity.head == "-" and len(quantity) == 2:
        direction = _OPPOSITE[direction]
        quantity = quantity.bracketed(quantity[1])
    if len(quantity) == 1 and (direction, quantity.head) in _HONOURED:
        return _HONOURED[direction, quantity.head]
    if _mentions(form, "is-violated"):
        raise form.unsupported("preferences", "is-violated")
    raise form.fault(
        "this :metric is not supported. It may minimize (total-cost) or (total-time), "
        "or maximize (reward) or (goal-achieved)."
    )


def _mentions(item: Form | str, word: str) -> bool:
    return item == word or (isinstance(item, Form) and any(_mentions(inner, word) for inner in item))
