"""Which searches a world gets: one for a list, one for a scorecard, or both."""

import sys
from collections.abc import Callable
from dataclasses import replace

from asprl.discovery.budget import Budget
from asprl.discovery.worlds.given import Given
from asprl.environment.simulated_sets import SimulatedSet
from asprl.errors import AsprlError
from asprl.experiments.discovering.candidates import Candidate
from asprl.experiments.discovering.inventory import Inventory
from asprl.experiments.discovering.lists import ListFinder
from asprl.experiments.discovering.scorecards import find_scorecards
from asprl.experiments.discovering.summary import Tried
from asprl.experiments.launch.services import Services
from asprl.experiments.task import Task
from asprl.parameters import assignments


class Searches:
    """The searches of one discovery. The task's abstraction, if it has one, is a scorecard to start from."""

    def __init__(
        self,
        task: Task,
        inventory: Inventory,
        given: list[Given],
        services: Services,
        budget: Budget,
        say: Callable[[str], None],
    ) -> None:
        self.candidates: list[Candidate] = []
        self.tried: list[Tried] = []
        self.reason = ""
        """If there is only one candidate, why that is."""
        self._task = task
        self._inventory = inventory
        self._given = given
        self._services = services
        self._budget = budget
        self._say = say

    @property
    def ending(self) -> str:
        """`done`, or the limit that ended one of them."""
        return next((one.ending for one in reversed(self.tried) if one.ending not in ("done", "too_large")), "done")

    def run(self) -> None:
        """A list comes first, unless the world can be simulated in many states at once. There is always a candidate."""
        if self._task.abstraction:
            self.reason = "Your scorecard is kept as it was, since nothing better was found."
        elif not isinstance(self._inventory.folder, SimulatedSet):
            goes_on = self._needs_more_than_numbers() and self._needs_more_than_a_list()
            if not goes_on:
                return
        self._say("looking for a scorecard")
        try:
            self._find_scorecards()
        except AsprlError as error:
            if not any(one.rules for one in self.candidates):
                raise
            self.reason = f"The search for a scorecard failed, so this list is all there is. {error}"
        # A program without rules acts at random, and the final scoring has random actions anyway.
        self.candidates = [one for one in self.candidates if one.rules or one.is_users] or self.candidates[:1]

    def _find_scorecards(self) -> None:
        # The search for a list may have been stopped in the middle of a step.
        with Services(self._services.wiring, self._task.world) as services:
            found, *users = find_scorecards(self._task, self._inventory, self._given, services, self._budget, self._say)
        self._add(found)
        self.candidates += users

    def _needs_more_than_numbers(self) -> bool:
        """Real numbers have a search of their own. The others follow where discrete or given facts may matter."""
        services = self._services
        if services.remote_world or "gymnasium" not in sys.modules:  # It is slow to import.
            return True
        from asprl.experiments.discovering.continuous import ContinuousFinder, numeric_worlds

        worlds = [] if services.world.is_problem_set else numeric_worlds(self._inventory, services)
        if not worlds:
            return True
        finder = ContinuousFinder(worlds, self._task.settings.seed or 0, self._budget, self._say)
        given = [name for one in self._given if one.whole for name in one.shown]
        found = replace(finder.find(), unused=given)
        self._add(found)
        if found.parameters:
            self.reason = f"The run keeps the bands that were chosen: {' '.join(assignments(found.parameters))}."
        return (finder.search.has_discrete_parts or bool(given)) and found.ending == "done" and not found.is_enough

    def _needs_more_than_a_list(self) -> bool:
        finder = ListFinder(self._task, self._inventory, self._budget, self._say)
        found = finder.find(self._given, self._services.solver())
        if found is None:
            self.tried.append(Tried("list", None, finder.steps, "time" if finder.is_slow else "too_large"))
            why = "listing the states took too long" if finder.is_slow else "the world has too many states to list"
            self.reason = f"No list of rules was looked for, since {why}."
            return True
        self._add(found)
        self.reason = ""
        if self._inventory.is_planning:
            return False
        if found.is_enough and (found.saw_success or not self._inventory.larger):
            how = "nearly always reaches the goal" if found.saw_success else "is optimal where it was listed"
            self.reason = f"No scorecard was looked for, since this list {how}."
        elif self._budget.is_spent:
            self.reason = "No scorecard was looked for before the stop."
        return not self.reason

    def _add(self, found: Candidate) -> None:
        self.candidates.append(found)
        self.tried.append(Tried(found.kind, found.rules, found.steps, found.ending))
