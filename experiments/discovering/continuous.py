"""`asprl discover` in Gymnasium worlds whose observations have real numbers."""

from collections.abc import Callable, Sequence
from math import inf, isfinite
from typing import Any

from asprl.discovery.budget import Budget, Stopped
from asprl.discovery.continuous.cards import Choose, Played, Quantity, Widths
from asprl.discovery.continuous.program import program_text, scorecard_of
from asprl.discovery.continuous.search import ContinuousSearch
from asprl.discovery.language.relations import size
from asprl.environment.builtin.bands import Multiples
from asprl.environment.builtin.observed import Observed
from asprl.environment.identity import BAND_PARAMETERS
from asprl.environment.python_world import CheckedWorld, blamed
from asprl.experiments.discovering.candidates import SCORECARD_POLICY, Candidate
from asprl.experiments.discovering.inventory import Inventory
from asprl.experiments.launch.services import Services
from asprl.records import Episode, Parameters


class ObservedNumbers:
    """A `NumericWorld`. It steps the environment itself, since making facts would take longer than most steps do."""

    def __init__(self, world: Observed, name: str) -> None:
        self._world = world
        self._name = name
        self._numbers = world.reader.numbers
        are_set = any(world.parameters.get(key) is not None for key in BAND_PARAMETERS)
        self.quantities: Sequence[Quantity] = [
            Quantity(number.name, number.indices, number.bands is not None and not are_set) for number in self._numbers
        ]
        self.actions: Sequence[int] = list(world.codes.values())
        self.needs_one_width = False
        self._read_plainly = world.reader.values if are_set else world.reader.raw

    def play(self, episode: Episode, choose: Choose, widths: Widths, floor: float) -> Played:
        read = self._banded(widths) if any(widths) else self._read_plainly
        step = self._world.env.step
        total = 0.0
        highest = -inf
        steps = 0
        terminated = truncated = False
        with blamed(self._name):
            observation = self._world.first_observation(episode)
            while not (terminated or truncated or total < floor):
                observation, reward, terminated, truncated, _ = step(self.actions[choose(read(observation))])
                total += float(reward)
                highest = max(highest, float(reward))
                steps += 1
                truncated = truncated or steps == self._world.max_steps
            if not isfinite(total):
                raise ValueError(f"the return is {total}")
        return Played(total, steps, highest, bool(truncated and not terminated))

    def _banded(self, widths: Widths) -> Callable[[Any], Sequence[float]]:
        cuts = [int if width is None else Multiples(width).band for width in widths]
        raw = self._world.reader.raw
        return lambda observation: [cut(number) for cut, number in zip(cuts, raw(observation), strict=True)]


class ContinuousFinder:
    """The search in some worlds that have the same numbers and actions."""

    def __init__(
        self, worlds: Sequence[ObservedNumbers], seed: int, budget: Budget, say: Callable[[str], None]
    ) -> None:
        self.search = ContinuousSearch(worlds, seed, budget, say)
        self._world = worlds[0]
        self._budget = budget

    def find(self) -> Candidate:
        """Search until the work is done or the budget ends it, and return the best scorecard so far."""
        try:
            self._budget.run(self.search.run)
            ending = "time" if self.search.was_hurried else "done"
        except Stopped as stop:
            ending = stop.reason
        card = self.search.best
        return Candidate(
            kind="scorecard",
            program=program_text(card, self._world),
            policy=SCORECARD_POLICY,
            rules=len(card.lines),
            size=size(tuple([line.rule for line in scorecard_of(card, self._world)])),
            steps=self.search.steps,
            ending=ending,
            is_enough=self.search.is_flawless,
            parameters=_parameters_for(card.widths),
        )


def numeric_worlds(inventory: Inventory, services: Services) -> list[ObservedNumbers]:
    """Return the worlds to learn from, or none unless their observations have real numbers that can be read here.

    Of several sizes, those are learnt from that have the same numbers and actions as the largest.
    """
    learnt_from = [member.world for member in inventory.learnt_from] or [services.world]
    worlds = []
    for identity in [*learnt_from, *[member.world for member in inventory.kept_aside]]:
        opened = services.catalog.open(identity)
        world = opened.inner if isinstance(opened, CheckedWorld) else opened
        if not (isinstance(world, Observed) and any(number.bands for number in world.reader.numbers)):
            return []
        worlds.append(ObservedNumbers(world, identity.short_name))
    largest = worlds[len(learnt_from) - 1]
    for one in worlds:
        one.needs_one_width = any(other.quantities != largest.quantities for other in worlds)
    shape = largest.quantities, largest.actions
    return [one for one in worlds[: len(learnt_from)] if (one.quantities, one.actions) == shape]


def _parameters_for(widths: Widths) -> Parameters:
    chosen = tuple(filter(None, widths))
    return {"band_width": chosen if len(set(chosen)) > 1 else chosen[0]} if chosen else {}
