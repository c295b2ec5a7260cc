"""Any environment, seen through an abstraction, as a Gymnasium environment for other people's agents."""

import weakref
from functools import cached_property
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from asprl.agent.choices import any_of
from asprl.agent.loop import Driver
from asprl.environment.identity import OBJECTS
from asprl.environment.pictures import as_text
from asprl.environment.session import Session
from asprl.errors import AsprlError
from asprl.experiments.labels import Labels, Numbering
from asprl.experiments.launch.resolving import named_world, new_task
from asprl.experiments.launch.services import Services
from asprl.experiments.launch.soundness import require_sound
from asprl.experiments.settings import DEFAULT_WIRING, Settings, Wiring
from asprl.memory import Memory
from asprl.records import Episode, Outcome, Parameters, View

END = 0
"""The observation of every terminal state."""


class AbstractEnv(gymnasium.Env[np.int64, np.int64]):
    """Observations index abstract states, and actions index abstract actions.

    An action outside the mask takes a random one that is inside, so agents that know no masks still work.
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
        self.observation_space, self.action_space = Discrete(states), Discrete(actions)
        self.render_mode, self._wiring, self._actions = render_mode, wiring, int(actions)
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
        [outcome] = self._driver.environments.play({0: episode})
        self._episode, self._taken, self._rng = episode, [], episode.random(purpose=1)
        self._memory = Memory()
        vars(self).pop("_drawn", None)
        return self._observe(outcome)

    def step(self, action: np.int64 | int) -> tuple[np.int64, float, bool, bool, dict[str, Any]]:
        if not self._offered:
            raise gymnasium.error.ResetNeeded("The episode is over, or has not begun. Call reset().")
        group = self._offered.get(int(action)) or self._rng.choice(list(self._offered.values()))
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

    def _observe(self, outcome: Outcome) -> tuple[np.int64, dict[str, Any]]:
        view, index = View("(end)", {}), END
        if not outcome.terminated:
            view = self._driver.observer.observe([self._memory.recall(outcome.state)])[0].view
            index = self._numbering.index("states", f"{view.label} [{' '.join(view.actions)}]")
        self._state, self._view = outcome.state, view
        self._offered = {self._numbering.index("actions", name): group for name, group in view.actions.items()}
        info = {"action_mask": self.action_masks(), "label": view.label, "is_success": outcome.success}
        if outcome.truncated:
            self._offered = {}
        return np.int64(index), info
