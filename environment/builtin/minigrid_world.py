"""Any Minigrid task as the facts of thesis section 5.2, read from the grid itself.

Facts: obj(Object,(X,Y)), carries(Object), mission(Verb,Target) and terminal.
Actions: left, right, forward, pickup, drop, toggle, done.
"""

import io
from contextlib import redirect_stdout
from functools import lru_cache
from itertools import compress, count
from operator import is_not
from typing import Any

from asprl.environment.builtin.missions import mission_facts
from asprl.environment.world import World
from asprl.records import Episode, Outcome, State

_WAYS = ("east", "south", "west", "north")
_STEPS = ((1, 0), (0, 1), (-1, 0), (0, -1))
_SCENERY = frozenset(("wall", "floor", "lava", "goal"))


class Minigrid(World):
    abstraction = "minigrid-path"
    episodes = 300

    def __init__(self, env: Any) -> None:
        self._env = env
        env.__class__ = _lean(env.__class__)
        self._codes = {action.name: action for action in env.actions if action < env.action_space.n}
        self._actions = tuple(self._codes)
        facts = ("obj/2", "carries/1", "mission/2", "terminal/0")
        self.predicates = (*facts, *(f"{action.name}/0" for action in env.actions))
        # BabyAI sets a limit for each episode, and enforces it itself.
        self.max_steps = env.max_steps if getattr(env, "fixed_max_steps", True) else 100_000

    def limit(self, max_steps: int) -> None:
        self.max_steps = self._env.max_steps = max_steps  # The reward is scaled by it.
        self._env.fixed_max_steps = True

    def reset(self, episode: Episode) -> State:
        with redirect_stdout(io.StringIO()):  # Some tasks print the layouts that they reject.
            self._env.reset(seed=episode.entropy())
        self._read_grid()
        return self._observe()

    def step(self, action: str) -> Outcome:
        _, reward, terminated, truncated, _ = self._env.step(self._codes[action])
        state = self._observe()
        if terminated:
            return Outcome(State((*state.facts, "terminal"), (), state.fixed), float(reward), True, False, reward > 0)
        return Outcome(state, float(reward), False, bool(truncated))

    def _observe(self) -> State:
        env = self._env
        if env.grid.grid != self._cells:
            self._follow_changes()
        elif self._doors and [(door.is_open, door.is_locked) for door in self._doors] != self._locks:
            self._spell_things()
        x, y = env.agent_pos
        return State((_agent(x, y, env.agent_dir), *self._thing_facts), self._actions, self._fixed)

    def _read_grid(self) -> None:
        grid = self._env.grid
        self._cells = list(grid.grid)
        filled = list(compress(enumerate(self._cells), self._cells))
        self._things = {i: cell for i, cell in filled if cell.type not in _SCENERY}
        width = grid.width
        scenery = [_object(c.type, c.color, "", i, width) for i, c in filled if c.type in _SCENERY]
        self._fixed = _shared((*scenery, *mission_facts(self._env.mission)))
        self._spell_things()

    def _follow_changes(self) -> None:
        cells = self._env.grid.grid
        for i in list(compress(count(), map(is_not, cells, self._cells))):
            if any(cell and cell.type in _SCENERY for cell in (cells[i], self._cells[i])):
                return self._read_grid()
            self._cells[i] = self._things[i] = cells[i]
        self._things = {i: cell for i, cell in sorted(self._things.items()) if cell}
        self._spell_things()

    def _spell_things(self) -> None:
        width, load = self._env.grid.width, self._env.carrying
        self._doors = [cell for cell in self._things.values() if cell.type == "door"]
        self._locks = [(door.is_open, door.is_locked) for door in self._doors]
        self._thing_facts = [_object(c.type, c.color, _status(c), i, width) for i, c in self._things.items()]
        if load:
            self._thing_facts.append(f"carries({load.type}({load.color}))")


@lru_cache
def _lean(task: type) -> type:
    """Return the task without its two great costs: the partial view, and NumPy arrays for pairs of numbers."""

    def front_pos(env: Any) -> tuple[int, int]:
        (x, y), (dx, dy) = env.agent_pos, _STEPS[env.agent_dir]
        return int(x) + dx, int(y) + dy

    return type(task.__name__, (task,), {"gen_obs": lambda env: None, "front_pos": property(front_pos)})


def _status(cell: Any) -> str:
    if cell.type != "door":
        return ""
    return ",open" if cell.is_open else ",locked" if cell.is_locked else ",closed"


@lru_cache(maxsize=2**15)
def _object(kind: str, colour: str, status: str, index: int, width: int) -> str:
    thing = kind if kind in ("goal", "lava") else f"{kind}({colour}{status})"
    return f"obj({thing},({index % width},{index // width}))"


@lru_cache(maxsize=2**14)
def _agent(x: int, y: int, way: int) -> str:
    return f"obj(agent({_WAYS[way]}),({x},{y}))"


@lru_cache(maxsize=1024)
def _shared(facts: tuple[str, ...]) -> frozenset[str]:
    return frozenset(facts)
