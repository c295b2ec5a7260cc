"""Any environment, seen through an abstraction, as a Gymnasium environment for other people's agents."""

import weakref
from contextlib import suppress
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from asprl.agent.choices import any_of
from asprl.agent.loop import Driver
from asprl.environment.identity import OBJECTS
from asprl.environment.pictures import as_text
from asprl.environment.session import Session
from asprl.errors import AsprlError, shortened
from asprl.experiments.labels import Kind, Labels, NumberedSpace, Numbering
from asprl.experiments.launch.resolving import named_world, new_task
from asprl.experiments.launch.services import Services
from asprl.experiments.launch.soundness import require_sound
from asprl.experiments.settings import DEFAULT_WIRING, Settings, Wiring
from asprl.memory import Memory
from asprl.records import Episode, Outcome, Parameters, View

END = 0
"""The observation of every terminal state."""
_SURVEYED_EPISODES = 20
_SURVEYED_STEPS = 50
"""Of each episode. A thousand random steps meet the common labels of a small abstraction in a fraction of a second."""


class AbstractEnv(gymnasium.Env[np.int64, np.int64]):
    """Observations index abstract states, and actions index abstract actions.

    An action of the space that is outside the mask takes a random one inside, so agents without masks still work.
    The indices are kept in the file `labels`, or else in one that all environments of this kind share.
    """

    metadata = {"render_modes": ["rgb_array", "ansi"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self,
        env: Any,
        abstraction: str | None = None,
        *,
        states: int = 1024,
        actions: int = 16,
        labels: str | Path | None = None,
        max_steps: int | None = None,
        set: Parameters | None = None,
        render_mode: str | None = None,
        wiring: Wiring = DEFAULT_WIRING,
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise AsprlError(f"render_mode must be rgb_array or ansi, not {render_mode!r}.")
        for name, capacity in (("states", states), ("actions", actions)):
            if not isinstance(capacity, Integral) or capacity < 1:
                raise AsprlError(f"`{name}=` must be a whole number of at least 1, not {capacity!r}.")
        self.render_mode = render_mode
        self._wiring = wiring
        self._actions = int(actions)
        self._episode: Episode | None = None
        self._taken: list[str] = []
        self._offered: dict[int, tuple[str, ...]] = {}
        settings = Settings(env, abstraction, max_steps=max_steps)
        settings.validate()
        self._world = named_world(settings.env, set)
        self._object = OBJECTS.get(self._world.source)
        try:
            self._task = new_task(settings, self._services)
            require_sound(self._task, self._services)
            path = Path(labels).absolute() if labels else None
            self._numbering = Numbering(self._task, {"states": int(states), "actions": self._actions}, path)
        except AsprlError:
            self.close()
            raise
        self.observation_space = NumberedSpace(states, self._numbering)
        self.action_space = NumberedSpace(actions, self._numbering)

    @property
    def labels(self) -> Labels:
        return self._numbering.labels()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.int64, dict[str, Any]]:
        """With a seed, start that seed's first episode, as `asprl train` does; without, the next one."""
        seed = None if seed is None else int(seed)
        super().reset(seed=seed)
        if seed is None and self._episode:
            episode = Episode(self._episode.seed, self._episode.number + 1)
        else:
            episode = Episode(int(self.np_random.integers(2**32)) if seed is None else seed % 2**32, 1)
        if self._episode is None and not self._numbering.path.exists():
            self._numbering.begin_with(self._survey())
        [outcome] = self._driver.environments.play({0: episode})
        self._episode = episode
        self._taken = []
        self._rng = episode.random(purpose=1)
        self._memory = Memory()
        vars(self).pop("_drawn", None)
        return self._observe(outcome)

    def step(self, action: np.int64 | int) -> tuple[np.int64, float, bool, bool, dict[str, Any]]:
        if not self._offered:
            raise gymnasium.error.ResetNeeded("The episode is over, or has not begun. Call reset().")
        group = self._offered.get(self._index_of(action)) or self._rng.choice(list(self._offered.values()))
        concrete = any_of(group, self._rng)
        [outcome] = self._driver.environments.play({0: concrete})
        self._taken.append(concrete)
        self._memory.update(self._view, concrete)
        observation, info = self._observe(outcome)
        return observation, outcome.reward, outcome.terminated, outcome.truncated, info

    def action_masks(self) -> NDArray[np.int8]:
        """Return 1 for each action on offer. sb3-contrib's MaskablePPO calls this by name."""
        mask = np.zeros(self._actions, np.int8)
        mask[list(self._offered)] = 1
        return mask

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("There is nothing to render before reset().")
        for action in self._taken[self._drawn.steps :]:
            self._drawn.step(action)
        picture = self._drawn.world.picture(self._state)
        if self.render_mode == "ansi":
            return f"{as_text(picture) or ' '.join(self._state.facts)}\n{self._view.label}\n"
        from asprl.experiments.evaluation.animation import as_image
        from asprl.experiments.evaluation.replays import Frame

        return np.array(as_image(Frame(len(self._taken), picture, self._state.facts, self._view.label)))

    def close(self) -> None:
        if "_services" in vars(self):
            self._services.close()

    def __getstate__(self) -> dict[str, Any]:
        """A copy has its own services, and replays the episode when it is first used."""
        return {name: value for name, value in vars(self).items() if name not in ("_services", "_driver", "_drawn")}

    @cached_property
    def _services(self) -> Services:
        if self._object is not None:
            OBJECTS.setdefault(self._world.source, self._object)
        services = Services(self._wiring, self._world)
        weakref.finalize(self, services.close)
        return services

    @cached_property
    def _driver(self) -> Driver:
        driver = self._services.driver(self._task)
        moves: list[Episode | str] = [self._episode, *self._taken] if self._episode else []
        for move in moves:
            driver.environments.play({0: move})
        return driver

    @cached_property
    def _drawn(self) -> Session:
        """A copy of the episode in this process, since pictures do not travel over the wire."""
        assert self._episode is not None
        session = Session(self._services.open(self._task.settings.max_steps))
        session.reset(self._episode)
        return session

    def _index_of(self, action: Any) -> int:
        with suppress(TypeError, ValueError, OverflowError):
            if int(action) == action and 0 <= int(action) < self._actions:
                return int(action)
        raise AsprlError(
            f"{shortened(repr(action))} is not an action. Give a whole number from 0 to {self._actions - 1}.",
            "illegal_action",
        )

    def _survey(self) -> dict[Kind, set[str]]:
        """Return the labels of some random episodes, which are the same on every machine."""
        met: dict[Kind, set[str]] = {"states": set(), "actions": set()}
        for number in range(1, _SURVEYED_EPISODES + 1):
            episode = Episode(0, number)
            rng = episode.random(purpose=1)
            memory = Memory()
            [outcome] = self._driver.environments.play({0: episode})
            for _ in range(_SURVEYED_STEPS):
                if outcome.terminated or outcome.truncated:
                    break
                view = self._view_of(outcome, memory)
                met["states"].add(_row_of(view))
                met["actions"].update(view.actions)
                concrete = any_of(rng.choice(list(view.actions.values())), rng)
                memory.update(view, concrete)
                [outcome] = self._driver.environments.play({0: concrete})
        return met

    def _view_of(self, outcome: Outcome, memory: Memory) -> View:
        return self._driver.observer.observe([memory.recall(outcome.state)])[0].view

    def _observe(self, outcome: Outcome) -> tuple[np.int64, dict[str, Any]]:
        view = View("(end)", {})
        index = END
        if not outcome.terminated:
            view = self._view_of(outcome, self._memory)
            index = self._numbering.index("states", _row_of(view))
        self._state = outcome.state
        self._view = view
        self._offered = {self._numbering.index("actions", name): group for name, group in view.actions.items()}
        info = {"action_mask": self.action_masks(), "label": view.label, "is_success": outcome.success}
        if outcome.truncated:
            self._offered = {}
        return np.int64(index), info


def _row_of(view: View) -> str:
    return f"{view.label} [{' '.join(view.actions)}]"
