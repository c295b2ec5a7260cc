"""The state of a live Minigrid environment as facts, in the full view or the agent's own. Reading changes nothing."""

from abc import ABC, abstractmethod
from functools import lru_cache
from itertools import compress, count
from operator import is_not
from typing import Any

from gymnasium.spaces import Discrete

from asprl.environment.builtin.missions import MISSION_PREDICATES, mission_facts
from asprl.errors import AsprlError
from asprl.records import State

WAYS = ("east", "south", "west", "north")
_SCENERY = frozenset(("wall", "floor", "lava", "goal"))


class Reader(ABC):
    """Reads an environment as `gymnasium.make` returns it. Anyone may step or reset that between readings."""

    predicates: tuple[str, ...]

    def __init__(self, env: Any) -> None:
        self._env = env.unwrapped
        space = env.action_space
        if not isinstance(space, Discrete):
            raise AsprlError(f"{env} has no discrete actions.", "unknown_environment")
        names = {int(action): action.name for action in self._env.actions}
        codes = range(int(space.start), int(space.start + space.n))
        self.codes = {names.get(code, f"action({code})"): code for code in codes}
        """The number that the environment's `step` takes for each action."""
        self._actions = tuple(self.codes)

    def state(self) -> State:
        if self._env.agent_pos is None:
            raise AsprlError("The Minigrid environment has no state yet. Call its reset() first.")
        return self._read()

    @abstractmethod
    def _read(self) -> State: ...


class FullReader(Reader):
    """The facts of thesis section 5.2. Only cells that have changed since the last reading are spelt again."""

    predicates = ("obj/2", "carries/1", *MISSION_PREDICATES)

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._grid: Any = None
        self._mission = ""

    def _read(self) -> State:
        env = self._env
        if env.grid is not self._grid or env.mission != self._mission:
            self._read_grid()
        elif env.grid.grid != self._cells:
            self._follow_changes()
        elif env.carrying is not self._load or (self._doors and self._door_states() != self._locks):
            self._spell_things()
        x, y = env.agent_pos
        agent = _agent(x, y, env.agent_dir)
        if (state := self._states.get(agent)) is None:
            state = self._states[agent] = State((agent, *self._thing_facts), self._actions, self._fixed)
        return state

    def _read_grid(self) -> None:
        grid = self._env.grid
        self._grid, self._mission = grid, self._env.mission
        self._cells: list[Any] = list(grid.grid)
        filled = list(compress(enumerate(self._cells), self._cells))
        self._things = {i: cell for i, cell in filled if cell.type not in _SCENERY}
        scenery = [_placed(_name(cell), i, grid.width) for i, cell in filled if cell.type in _SCENERY]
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
        width = self._env.grid.width
        self._states: dict[str, State] = {}
        """By the agent's fact, while all else stays. A state that is met again is quicker to look up."""
        self._load: Any = self._env.carrying
        self._doors: list[Any] = [cell for cell in self._things.values() if cell.type == "door"]
        self._locks: list[tuple[bool, bool]] = self._door_states()
        self._thing_facts = [_placed(_name(cell), i, width) for i, cell in self._things.items()]
        if self._load:
            self._thing_facts.append(f"carries({_name(self._load)})")

    def _door_states(self) -> list[tuple[bool, bool]]:
        return [(door.is_open, door.is_locked) for door in self._doors]


class PartialReader(Reader):
    """What Minigrid's observation holds. A visible cell is sees(Object,(Right,Ahead))."""

    predicates = ("sees/2", "direction/1", "carries/1", *MISSION_PREDICATES)

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._size = int(env.get_wrapper_attr("agent_view_size"))  # A wrapper may widen the view.

    def _read(self) -> State:
        env, size = self._env, self._size
        grid, mask = env.gen_obs_grid(size)
        visible = mask.T.ravel().tolist()
        visible[size * size - 1 - size // 2] = False  # The agent's own cell shows its load.
        facts = [
            _seen(_name(cell) if cell else "empty", i, size) for i, cell in compress(enumerate(grid.grid), visible)
        ]
        facts.append(f"direction({WAYS[env.agent_dir]})")
        if env.carrying:
            facts.append(f"carries({_name(env.carrying)})")
        return State(tuple(facts), self._actions, _shared(mission_facts(env.mission)))


def _name(cell: Any) -> str:
    kind: str = cell.type
    if kind == "door":
        return f"door({cell.color},{'open' if cell.is_open else 'locked' if cell.is_locked else 'closed'})"
    return kind if kind in ("goal", "lava") else f"{kind}({cell.color})"


@lru_cache(maxsize=2**15)
def _placed(name: str, index: int, width: int) -> str:
    return f"obj({name},({index % width},{index // width}))"


@lru_cache(maxsize=2**13)
def _seen(name: str, index: int, size: int) -> str:
    return f"sees({name},({index % size - size // 2},{size - 1 - index // size}))"


@lru_cache(maxsize=2**14)
def _agent(x: int, y: int, way: int) -> str:
    return f"obj(agent({WAYS[way]}),({x},{y}))"


@lru_cache(maxsize=1024)
def _shared(facts: tuple[str, ...]) -> frozenset[str]:
    return frozenset(facts)
