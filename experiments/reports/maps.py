"""A policy as a map: what it does in each state, where states differ by one or two numbers."""

from collections.abc import Sequence
from itertools import product
from math import ceil, isinf
from typing import NamedTuple

from asprl.abstraction_service.completion import complete
from asprl.environment.builtin.bands import Bands
from asprl.environment.problem_sets import ProblemSet
from asprl.environment.python_world import CheckedWorld
from asprl.environment.world import World
from asprl.experiments.launch.services import Services
from asprl.experiments.reports.coordinates import Coordinate, coordinates_of
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.task import Task
from asprl.records import Episode, State

_MOST_PANELS = 4
_MOST_CELLS = 100
"""Along one axis. A number with more values has several in a cell, which shows one of them."""

Place = tuple[int, int]
"""A cell's column and row."""


class MapAxis(NamedTuple):
    name: str
    values: range
    """The first value of each cell."""
    edges: list[float]
    """Where the cells begin, and the last one ends, in the world's own units."""
    is_real: bool
    """Whether its values are the bands of a real number."""

    def cell(self, value: int) -> int:
        return (value - self.values.start) // self.values.step

    def middles(self) -> list[int]:
        return [first + self.values.step // 2 for first in self.values]


class PolicyMap(NamedTuple):
    axes: list[MapAxis]
    panels: dict[str, dict[Place, tuple[str, ...]]]
    """By the other facts that hold in it, the actions that the policy may take in each cell. All of them are ()."""
    is_complete: bool
    """If not, it has only the states that were met."""
    points_down: bool
    """Whether its second number is a row of a picture."""
    problem: str
    """Which one it shows, of a set whose problems differ."""


def policy_map(services: Services, task: Task, learnt: SeedPolicy, met: Sequence[State]) -> PolicyMap | None:
    """Return the map of a world in which these states were met, if it has one."""
    if not met or (task.abstraction and complete(task.abstraction).remembers):
        return None
    world = services.open(task.settings.max_steps)
    met = list(dict.fromkeys(met))
    problem = ""
    if isinstance(world, ProblemSet) and len({state.fixed for state in met}) > 1:
        problem, met = _first_problem(services, world, met)
    coordinates = coordinates_of(met)
    numbers = [each for each in coordinates if each.is_number]
    others = [each for each in coordinates if not each.is_number]
    if len(numbers) not in (1, 2):
        return None
    titles = [", ".join(each.fact(each.values[index]) for each in others) for index in range(len(met))]
    if len(set(titles)) > _MOST_PANELS:
        return None

    axes = [_axis(number, letter, world) for number, letter in zip(numbers, "XY", strict=False)]
    is_complete = all(axis.is_real for axis in axes)
    cells: dict[tuple[str, Place], State] = {}
    for index, (title, state) in enumerate(zip(titles, met, strict=True)):
        own = [number.values[index] for number in numbers]
        if not is_complete:
            cells.setdefault((title, _place(axes, own)), state)
        elif (title, (0, 0)) not in cells:
            for values in product(*(axis.middles() for axis in axes)):
                cells[title, _place(axes, values)] = _moved(state, numbers, own, values)

    panels: dict[str, dict[Place, tuple[str, ...]]] = {title: {} for title in sorted(set(titles))}
    for (title, place), actions in zip(cells, _choices(services, task, learnt, list(cells.values())), strict=True):
        panels[title][place] = actions
    is_one_fact = len({number.name("_") for number in numbers}) < len(numbers)
    return PolicyMap(axes, panels, is_complete, is_one_fact and bool(world.picture(met[0])), problem)


def _first_problem(services: Services, world: ProblemSet, met: Sequence[State]) -> tuple[str, list[State]]:
    """Return the name of the smallest problem, and those of the states that are its own."""
    first = world.smallest_first()[0]
    fixed = services.catalog.open(first.world).reset(Episode(0, 1)).fixed
    return first.name, [state for state in met if state.fixed == fixed]


def _axis(number: Coordinate, letter: str, world: World) -> MapAxis:
    low = min(number.values)
    end = max(number.values) + 1
    values = range(low, end, ceil((end - low) / _MOST_CELLS))
    starts = [*values, values[-1] + values.step]
    bands = _bands_of(number, world)
    if bands is None:
        return MapAxis(number.name(letter), values, [start - 0.5 for start in starts], is_real=False)
    edges = [bands.start(band) for band in starts]
    # A band with no outer end is drawn as wide as its neighbour.
    if isinf(edges[0]):
        edges[0] = 2 * edges[1] - edges[2]
    if isinf(edges[-1]):
        edges[-1] = 2 * edges[-2] - edges[-3]
    return MapAxis(number.name(letter), values, edges, is_real=True)


def _bands_of(number: Coordinate, world: World) -> Bands | None:
    from asprl.environment.builtin.observed import Observed  # Gymnasium is slow to import.

    inner = world.inner if isinstance(world, CheckedWorld) else world
    known = inner.reader.numbers if isinstance(inner, Observed) else []
    return next((each.bands for each in known if number.fact(0) == f"{each.head}0)"), None)


def _place(axes: Sequence[MapAxis], values: Sequence[int]) -> Place:
    column, *row = (axis.cell(value) for axis, value in zip(axes, values, strict=True))
    return column, row[0] if row else 0


def _moved(state: State, numbers: Sequence[Coordinate], own: Sequence[int], values: Sequence[int]) -> State:
    """Return the state with other values of its numbers."""
    changes = {number.fact(old): number.fact(new) for number, old, new in zip(numbers, own, values, strict=True)}
    return State(tuple(changes.get(fact, fact) for fact in state.facts), state.actions, state.fixed)


def _choices(services: Services, task: Task, learnt: SeedPolicy, states: list[State]) -> list[tuple[str, ...]]:
    guard = learnt.guard(services.constraints(task))
    choices = []
    for state, seen in zip(states, services.observer(task).observe(states), strict=True):
        offered = (guard.restrict(seen) if guard else seen).view.actions
        taken = {action for abstract in learnt.policy.probabilities(seen.row, offered) for action in offered[abstract]}
        choices.append(() if len(taken) == len(state.actions) > 1 else tuple(sorted(taken)))
    return choices
