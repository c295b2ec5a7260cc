"""Looking for a list of rules, in the problems that can be listed."""

from collections.abc import Callable
from functools import partial
from random import Random

from asprl.agent.policy import Decision, Policy
from asprl.agent.table import Row
from asprl.discovery.budget import Budget, Stopped
from asprl.discovery.language.relations import size
from asprl.discovery.problems import Problem
from asprl.discovery.search import Found, Search
from asprl.discovery.worlds.given import Given
from asprl.discovery.worlds.preparing import Prepared, prepare
from asprl.discovery.writing.program import ANY, OTHERWISE, labels_of
from asprl.errors import AsprlError, counted
from asprl.experiments.discovering.candidates import Candidate
from asprl.experiments.discovering.glimpse import Glimpse
from asprl.experiments.discovering.inventory import Inventory
from asprl.experiments.discovering.scoring import GOOD_SUCCESS_RATE
from asprl.experiments.task import Task
from asprl.protocols import Solver

_LISTING_SHARE = 0.4
"""Of the time, where a scorecard can follow. A world that takes longer to list is too slow for a list."""
_SHARE_WITHOUT_GOAL = 1 / 3
"""Of the time that is then left. Without a goal, a scorecard is the likelier to be kept."""


class ListFinder:
    """One search for a list. `steps` counts what it took, whether or not a list came of it."""

    def __init__(self, task: Task, inventory: Inventory, budget: Budget, say: Callable[[str], None]) -> None:
        self._task = task
        self._inventory = inventory
        self._budget = budget
        self._say = say
        self._seed = task.settings.seed or 0
        self.is_slow = False
        """Whether it was the clock that ended the listing."""

    @property
    def steps(self) -> int:
        return sum([one.steps.total for one in self._inventory.drawn])

    def find(self, given: list[Given], solver: Solver) -> Candidate | None:
        """Return the best list by the end of its time, or None if the world is too large to list."""
        budget = self._budget
        is_alone = self._inventory.is_planning
        try:
            with budget.shortened(1 if is_alone else _LISTING_SHARE):
                world = budget.run(lambda: prepare(self._listable(), given, solver, Random(self._seed)))
        except Stopped as stop:
            if stop.reason == "too_large" or not budget.is_spent:
                self.is_slow = stop.reason == "time"
                self._require_other_ways()
                return None
            world = Prepared(self._inventory.training, reports_success=False)  # The search stops at once.
        # Gymnasium's successes are guessed from the last reward, which says little where other steps pay too.
        pays_on_the_way = self._task.environment.has_goal is None and max(world.step_rewards, default=0) > 0
        doubts_goal = pays_on_the_way and world.reports_success
        has_goal = world.problems and world.problems[0].has_goal and not doubts_goal
        with budget.shortened(1 if is_alone or has_goal else _SHARE_WITHOUT_GOAL):
            found = Search(world, self._seed, budget, partial(note, self._task, self._say)).run()
        if found.ending == "too_large":
            self._require_other_ways()
            return None
        saw_success = found.wants_success
        solves_most = saw_success and found.solved >= GOOD_SUCCESS_RATE * found.games > 0
        return Candidate(
            kind="list",
            program=found.program,
            policy=policy_of(found),
            rules=len(found.rules),
            size=size(found.rules),
            steps=self.steps,
            ending=found.ending,
            unused=found.unused,
            saw_success=saw_success,
            doubts_goal=doubts_goal,
            is_enough=(solves_most or found.is_optimal) and not doubts_goal,
            confusion=found.confusion,
        )

    def _listable(self) -> list[Problem]:
        """Return the problems, unless the largest size is not worth listing. A way to a goal is always looked for."""
        inventory = self._inventory
        has_goal = self._task.environment.has_goal
        if inventory.is_planning or has_goal:
            return inventory.training
        if not Glimpse(inventory.drawn[-1].play, has_goal is None, self._seed).is_worth_listing():
            raise Stopped("too_large")
        return inventory.training

    def _require_other_ways(self) -> None:
        """Random actions never meet the goal of a large planning problem, so no scorecard could be learnt there."""
        if self._inventory.is_planning:
            raise AsprlError(
                f"No way to a goal was found in any problem of {self._task.world.short_name}, whole or cut down. "
                "Give discovery smaller problems that can be solved.",
                "too_large",
            )


def note(task: Task, say: Callable[[str], None], doing: str, best: Found) -> None:
    """Say what a search for a list is doing, and how its best list does."""
    rules = counted(len(best.rules), "rule")
    has_goal = best.wants_success if task.environment.has_goal is None else task.environment.has_goal
    if not best.games:
        say(doing)
    elif has_goal:
        say(f"{doing}; with {rules}, {best.solved} of {best.games} episodes reach the goal")
    else:
        say(f"{doing}; with {rules}, {best.games} episodes return {best.mean_return:.3g} on average")


def policy_of(found: Found) -> Policy:
    """Return the policy that takes each rule's own actions, unless its other choice proved better.

    It has no values, since the search estimates none.
    """
    labels = labels_of(found.rules)
    rows: dict[Row, Decision] = {(OTHERWISE, (ANY,)): Decision({ANY: 1.0}, {}, 0)}
    for label, visits in zip(labels, found.fired, strict=True):
        rows[label, (label,)] = Decision({label: 1.0}, {}, visits)
    for choice in found.choices:
        own = labels[choice.first]
        other = labels[choice.second]
        taken = other if choice.switches else own
        rows[own, tuple(sorted([own, other]))] = Decision({taken: 1.0}, {}, found.fired[choice.first])
    return Policy(rows)
