"""Grids that change unannounced (the oASP(MDP) paper, section 4).

Facts: at(X,Y); the agent does not see the walls. Actions: up, down, left, right.
A move may slip to either side, and a move into a wall goes nowhere. A step costs 1; reaching the goal pays 100.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from copy import copy
from hashlib import sha256
from itertools import accumulate
from random import Random

from asprl.cache import Cache
from asprl.environment.builtin.grid_plans import Cell, GridPlan, Map, paper_plan, read_map, read_plan
from asprl.environment.identity import Identity
from asprl.environment.pictures import Picture, symbol
from asprl.environment.world import ExactWorld, Optimum, drawn
from asprl.records import Episode, Outcome, State
from asprl.terms import read_atom

MOVES = {"up": (0, 1), "down": (0, -1), "left": (-1, 0), "right": (1, 0)}
_ACTIONS = tuple(MOVES)
_SMALL = 2500
"""Cells. A larger grid has no optimum worked out, and is drawn without its empty cells."""
_maps: Cache[tuple[Map, float, Episode], Map] = Cache(1_000_000)


def open_grid(identity: Identity) -> "Grid":
    if identity.path:
        return Grid(read_plan(identity.source))
    _, name, *size = identity.source.split(":")
    return Grid(paper_plan(name, int(size[0]) if size else 10))


class Grid(ExactWorld):
    action_predicates = tuple(f"{action}/0" for action in MOVES)
    predicates = ("at/2", *action_predicates)
    has_goal = True
    deterministic = True

    def __init__(self, plan: GridPlan) -> None:
        self._plan = plan
        self._shown: tuple[int, int] | None = None
        self._cells: dict[str, Cell] = {}
        self._enter(0, 0)
        self.max_steps = plan.max_steps or max(1000, 10 * self.map.width * self.map.height)
        self.episodes = sum(phase.episodes for phase in plan.phase)
        self.fingerprint = sha256(repr(plan).encode()).hexdigest()[:16]

    def changes(self) -> list[int]:
        return list(accumulate(phase.episodes for phase in self._plan.phase[:-1]))

    def starts(self, episode: Episode) -> Iterable[tuple[float, State]]:
        phase = bisect_left(self.changes(), episode.number)
        if self._shown != (episode.seed, phase):
            self._enter(episode.seed, phase)
        return [(1.0, self._arrive(self.map.start).state)]

    def outcomes(self, state: State, action: str) -> Sequence[tuple[float, Outcome]]:
        key = (state.facts[0], action)
        if key not in self._known:
            (x, y), (dx, dy) = self._cells[key[0]], MOVES[action]
            ends = zip(self._chances(), [(x + dx, y + dy), (x + dy, y + dx), (x - dy, y - dx)], strict=True)
            self._known[key] = [(p, self._arrive(to if self.map.free(to) else (x, y))) for p, to in ends if p]
        return self._known[key]

    def luck(self, steps: int) -> list[int]:
        """Which way a move slips, and in whose map."""
        assert self._shown
        (seed, phase), rng = self._shown, copy(self._rng)
        first = 3 * (seed * len(self._plan.phase) + phase)
        ways = [(chance, first + way) for way, chance in enumerate(self._chances()) if chance]
        return [drawn(ways, rng) for _ in range(steps)]

    def picture(self, state: State) -> Picture:
        width, height = self.map.width, self.map.height
        columns, rows = (range(width), range(height)) if width * height <= _SMALL else ((0, width - 1), (0, height - 1))
        signs = {(x, y): "." for x in columns for y in rows} | dict.fromkeys(self.map.walls, "#") | {self.map.goal: "G"}
        for atom in map(read_atom, state.facts):
            match atom:
                case ("at", int(x), int(y)):
                    signs[x, y] = "@"
        return [symbol(x, -y, sign) for (x, y), sign in signs.items()]

    def optimum(self, episode: Episode) -> Optimum | None:
        from asprl.environment.exact import enumerate_world

        if self.map.width * self.map.height > _SMALL:
            return None
        total = enumerate_world(self, "the grid", episode).expected_return(self.max_steps)
        return Optimum(total, 101 - total)  # Every step costs 1 but the last, which pays 100.

    def _chances(self) -> tuple[float, float, float]:
        return self.success, (1 - self.success) / 2, (1 - self.success) / 2

    def _arrive(self, cell: Cell) -> Outcome:
        if cell not in self._arrivals:
            fact = f"at({cell[0]},{cell[1]})"
            self._cells[fact] = cell
            won = cell == self.map.goal
            state = State((fact,), () if won else _ACTIONS)
            self._arrivals[cell] = Outcome(state, 100.0 if won else -1.0, terminated=won, success=won)
        return self._arrivals[cell]

    def _enter(self, seed: int, phase: int) -> None:
        size = self._plan.size
        width, height = (size, size) if isinstance(size, int) else size
        self.map = Map(width, height, frozenset(), (0, 0), (width - 1, height - 1))
        self.success = 1.0
        for number, change in enumerate(self._plan.phase[: phase + 1]):
            self.success = change.success or self.success
            if change.map is not None:
                self.map = read_map(change.map)
            elif change.walls is not None:
                self.map = _walled(self.map, change.walls, Episode(seed, number))
        self._shown = (seed, phase)
        self._known: dict[tuple[str, str], list[tuple[float, Outcome]]] = {}
        self._arrivals: dict[Cell, Outcome] = {}


def _walled(old: Map, share: float, episode: Episode) -> Map:
    """All copies of a grid share their maps: a large one is slow to make, and a copy may play many seeds in turn."""
    empty = Map(old.width, old.height, frozenset(), old.start, old.goal)
    if not share:
        return empty
    if (found := _maps.get((empty, share, episode))) is None:
        found = _with_walls(empty, share, episode.random(purpose=2))
        _maps.keep((empty, share, episode), found, len(found.walls) + 10)
    return found


def _with_walls(old: Map, share: float, rng: Random) -> Map:
    """Scatter walls until the goal is reachable. If they are too dense for luck, keep one path clear."""
    kept = {old.start, old.goal}
    for _ in range(30):
        cells = [(x, y) for x in range(old.width) for y in range(old.height) if (x, y) not in kept]
        walls = rng.sample(cells, min(len(cells), round(share * old.width * old.height)))
        new = Map(old.width, old.height, frozenset(walls), old.start, old.goal)
        if new.goal in new.reachable():
            return new
    (x, y), (goal_x, goal_y) = old.start, old.goal
    steps = [(1 if goal_x > x else -1, 0)] * abs(goal_x - x) + [(0, 1 if goal_y > y else -1)] * abs(goal_y - y)
    for dx, dy in rng.sample(steps, len(steps)):
        x, y = x + dx, y + dy
        kept.add((x, y))
    cells = [cell for cell in cells if cell not in kept]
    walls = rng.sample(cells, min(len(cells), len(walls)))
    return Map(old.width, old.height, frozenset(walls), old.start, old.goal)
