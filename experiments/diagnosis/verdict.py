"""The verdict on an abstraction: how much return it loses, where, and what would tell those states apart."""

from collections import Counter
from collections.abc import Sequence
from heapq import nlargest

from msgspec import Struct

from asprl.agent.loop import Player, episode
from asprl.agent.policy import Policy
from asprl.environment.exact import enumerate_world
from asprl.environment.pictures import as_text
from asprl.environment.world import World
from asprl.errors import AsprlError
from asprl.experiments.diagnosis.judge import Assessment, Example, Judge
from asprl.experiments.diagnosis.listed import ListedJudge
from asprl.experiments.diagnosis.remembering import with_memory
from asprl.experiments.diagnosis.sampled import SampledJudge
from asprl.experiments.diagnosis.splits import Split, find_splits
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.task import Task
from asprl.graphs import StateGraph
from asprl.records import Episode

_LEARNING_STEPS = 40_000
_FACTS_PER_STEP = 40
_QUICKLY_LISTED = 6000
"""Pairs. A larger world is sampled, unless it is listed on request."""
_EFFORT = 12_000


class Loss(Struct):
    label: str
    lost: float
    """By the learnt policy: expected visits times regret against the optimal values."""
    lost_at_best: float
    """The same for the best policy found over the abstraction."""
    visits: float
    """By the learnt policy, in an episode."""


class Witness(Struct):
    facts: tuple[str, ...]
    picture: str
    best: list[str]
    """Its optimal actions."""


class Contrast(Struct):
    """States of one row that need different actions. The rule holds in the first, and not in the second."""

    label: str
    states: list[Witness]
    rule: str | None


def quick_policy(task: Task, services: Services) -> SeedPolicy:
    """Learn as `asprl train` does with no option, but stop early where that would take more than seconds."""
    learner, done, steps = task.new_learner(services.solver()), 0, 0.0
    seed = task.settings.seed_range()[0]
    state = services.open().reset(Episode(seed, 1))
    cost = 1 + (len(state.facts) + len(state.actions)) / _FACTS_PER_STEP

    def player() -> Player:
        nonlocal done, steps
        while done < task.episodes and steps < _LEARNING_STEPS:
            done += 1
            steps += cost * (yield from episode(Episode(seed, done), learner, None)).steps

    services.driver(task).drive([player()])
    return SeedPolicy(seed, done, learner.policy(), {})


def listing(task: Task, services: Services, pairs: int | None = None) -> StateGraph:
    world = with_memory(services.open(task.settings.max_steps), task.abstraction, services.solver())
    return enumerate_world(world, str(task.world), most_pairs=pairs)


def judge_for(task: Task, services: Services, learnt: SeedPolicy, episodes: int, steps: int, seconds: float) -> Judge:
    """Return an exact judge if the world is quick to list. Otherwise the numbers bound the sample."""
    if not services.open().changes():
        try:
            return ListedJudge(listing(task, services, _QUICKLY_LISTED), task.environment.max_steps, services)
        except AsprlError as error:
            if error.code not in ("too_large", "not_exact"):
                raise
    return SampledJudge(
        task, services, learnt.policy, Episode(learnt.seed, learnt.episodes, 1), episodes, steps, seconds
    )


def losses_of(learnt: Assessment, best: Assessment) -> list[Loss]:
    """Return them worst first."""
    losses = [
        Loss(
            label, _tidy(learnt.lost.get(label, 0)), _tidy(best.lost.get(label, 0)), _tidy(learnt.visits.get(label, 0))
        )
        for label in learnt.lost | best.lost
    ]
    return sorted(losses, key=lambda loss: (-loss.lost, -loss.lost_at_best, -loss.visits, loss.label))


def commonest_label(examples: Sequence[Example]) -> tuple[str, float]:
    """Return it with its share of the different states."""
    counts = Counter({example.seen.state: example.seen.view.label for example in examples}.values())
    return next(((label, count / counts.total()) for label, count in counts.most_common(1)), ("", 0.0))


def contrast_of(text: str, best: Assessment, world: World, services: Services) -> Contrast | None:
    """Look into the abstract state in which even the best policy loses most."""
    label = max(best.lost, key=best.lost.__getitem__)
    splits = find_splits(text, best.examples, best.policy, services.solver(), 1, _EFFORT, label)
    pair = _pair(best.examples, best.policy, label, splits[0] if splits else None)
    witnesses = [
        Witness(state.all_facts(), as_text(world.picture(state)), example.best_actions())
        for example in pair
        if (state := example.seen.world_state)
    ]
    return Contrast(label, witnesses, splits[0].rule if splits else None) if pair else None


def _pair(examples: Sequence[Example], policy: Policy, label: str, split: Split | None) -> list[Example]:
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


def _difference(pair: tuple[Example, Example]) -> int:
    one, other = (example.seen.state for example in pair)
    return len(set(one.facts) ^ set(other.facts)) + len(one.fixed ^ other.fixed)


def _tidy(number: float) -> float:
    return round(number, 9) + 0.0  # Adding 0 turns -0 into 0.
