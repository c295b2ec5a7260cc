"""Any Minigrid or BabyAI task as a world. docs/minigrid.md lists its facts and actions."""

import copy
import io
from contextlib import redirect_stdout
from functools import lru_cache
from typing import Any

from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker

from asprl.environment.builtin.minigrid_facts import FullReader, PartialReader, Reader
from asprl.environment.builtin.minigrid_pictures import minigrid_picture
from asprl.environment.pictures import Picture
from asprl.environment.world import World
from asprl.environment.wrappers import Recorder, rewrapped, time_limits_of, wrappers_of
from asprl.errors import AsprlError, nearest, shortened
from asprl.records import Episode, Outcome, State

_READERS: dict[str, type[Reader]] = {"full": FullReader, "partial": PartialReader}
_ABSTRACTIONS = {"full": "minigrid-path", "partial": "minigrid-explore"}
_DETERMINISTIC = ("CrossingEnv", "DistShiftEnv", "DoorKeyEnv", "EmptyEnv", "FourRoomsEnv", "LavaGapEnv", "MultiRoomEnv")
_STEPS = ((1, 0), (0, 1), (-1, 0), (0, -1))


class Minigrid(World):
    """Takes an environment as `gymnasium.make` returns it. Its wrappers decide rewards, actions and endings."""

    episodes = 300
    has_goal = True

    def __init__(self, env: Any, view: str = "full") -> None:
        self._recorder = None
        self._is_static = False
        if all(type(wrapper) in (OrderEnforcing, PassiveEnvChecker) for wrapper in wrappers_of(env)):
            self._is_static = view == "full" and _is_deterministic(env.unwrapped)
            env = _lean(env.unwrapped)
        else:
            self._recorder = Recorder(env.unwrapped)
            env = rewrapped(env, self._recorder)
        self._env = env
        self._time_limits = time_limits_of(env)
        self._reader = self.reader(env, view)
        self.abstraction = _ABSTRACTIONS[view]
        self.given = "minigrid-geometry" if view == "full" else ""
        task = env.unwrapped
        actions = [f"{action.name}/0" for action in task.actions]
        if any(action.startswith("action(") for action in self._reader.codes):
            actions.append("action/1")
        self.action_predicates = tuple(actions)
        self.predicates = (*self._reader.predicates, "terminal/0", *actions)
        # BabyAI sets a limit for each episode, and enforces it itself.
        own_limit = task.max_steps if getattr(task, "fixed_max_steps", True) else 100_000
        self.max_steps = min([own_limit, *(wrapper._max_episode_steps for wrapper in self._time_limits)])

    @staticmethod
    def reader(env: Any, view: str = "full") -> Reader:
        """Return an object whose `state()` is that of a live environment, which it leaves as it is."""
        if not isinstance(view, str) or view not in _READERS:
            raise AsprlError(
                f"Minigrid has no view {shortened(str(view))!r}.{nearest(str(view), _READERS)} Choose full or partial."
            )
        return _READERS[view](env)

    def limit(self, max_steps: int) -> None:
        task = self._env.unwrapped
        self.max_steps = task.max_steps = max_steps  # The reward is scaled by it.
        task.fixed_max_steps = True
        for wrapper in self._time_limits:
            wrapper._max_episode_steps = max_steps

    def reset(self, episode: Episode) -> State:
        self.deterministic = self._is_static
        with redirect_stdout(io.StringIO()):  # Some tasks print the layouts that they reject.
            self._env.reset(seed=episode.entropy())
        return self._reader.state()

    def step(self, action: str) -> Outcome:
        _, reward, terminated, truncated, _ = self._env.step(self._reader.codes[action])
        state = self._reader.state()
        if not terminated:
            return Outcome(state, float(reward), False, bool(truncated))
        self.deterministic = False  # The last reward depends on the time taken.
        # A wrapper's bonus or penalty does not change whether the task was solved.
        earned = self._recorder.reward if self._recorder and self._recorder.terminated else reward
        return Outcome(State((*state.facts, "terminal"), (), state.fixed), float(reward), True, False, bool(earned > 0))

    def picture(self, state: State) -> Picture:
        return minigrid_picture(state)


def _is_deterministic(task: Any) -> bool:
    """Return whether it is one of Minigrid's own tasks in which nothing moves by itself and nothing is hidden."""
    return type(task).__module__.startswith("minigrid.") and type(task).__name__ in _DETERMINISTIC


def _lean(task: Any) -> Any:
    """Return a faster copy of one of Minigrid's own tasks. Others may read their observation, and are left alone."""
    if not type(task).__module__.startswith("minigrid."):
        return task
    lean = copy.copy(task)
    lean.__class__ = _lean_class(task.__class__)
    return lean


@lru_cache
def _lean_class(task: type) -> type:
    """Return the task without its two great costs: the observation's image, and NumPy arrays for pairs of numbers."""

    def front_pos(env: Any) -> tuple[int, int]:
        (x, y), (dx, dy) = env.agent_pos, _STEPS[env.agent_dir]
        return int(x) + dx, int(y) + dy

    return type(task.__name__, (task,), {"gen_obs": lambda env: None, "front_pos": property(front_pos)})
