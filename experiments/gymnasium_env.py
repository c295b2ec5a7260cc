"""Any environment, seen through an abstraction, as a Gymnasium environment for other people's agents."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from typing import Any

import gymnasium
import msgspec
import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from asprl.agent.choices import any_of
from asprl.agent.observer import ObservationCache
from asprl.errors import AsprlError
from asprl.experiments.launch.services import Services
from asprl.experiments.launch.soundness import require_sound
from asprl.experiments.launch.task import absolute, new_task
from asprl.experiments.settings import Settings, Wiring
from asprl.files import read_text, write_atomically
from asprl.programs import fingerprint
from asprl.records import Episode, Outcome, View

END = 0
"""The observation of every terminal state."""


class Labels(msgspec.Struct):
    """Which index stands for what. Indices are given out as labels are met, and never change."""

    abstraction: str
    states: list[str] = msgspec.field(default_factory=lambda: ["(end)"])
    actions: list[str] = msgspec.field(default_factory=list)


class AbstractEnv(gymnasium.Env[np.int64, np.int64]):
    """Observations index abstract states, and actions index abstract actions.

    An action outside the mask takes a random one that is inside, so agents that know no masks still work.
    With `labels`, the indices are kept in that file, and so hold from one process to the next. Environments
    that run at the same time may share the file.
    """

    def __init__(
        self,
        env: str,
        abstraction: str | None = None,
        *,
        states: int = 1024,
        actions: int = 16,
        labels: str | Path | None = None,
        max_steps: int | None = None,
        wiring: Wiring = Wiring(in_process=True),  # noqa: B008
    ) -> None:
        self.observation_space, self.action_space = Discrete(states), Discrete(actions)
        self._capacity = {"states": states, "actions": actions}
        self._services = Services(wiring, absolute(env))
        try:
            task = new_task(Settings(env, abstraction, max_steps=max_steps), self._services)
            require_sound(task)
            self._driver = task.driver(self._services, ObservationCache())
            self._path = Path(labels) if labels else None
            self.labels = Labels(fingerprint(task.abstraction or ""))
            self._indices: dict[tuple[str, str], int] = {}
            self._reload()
        except AsprlError:
            self.close()
            raise
        self._offered: dict[int, tuple[str, ...]] = {}
        self._episode: Episode | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.int64, dict[str, Any]]:
        """With a seed, start that seed's first episode, as `asprl train` does; without, the next one."""
        super().reset(seed=seed)
        if seed is None and self._episode:
            self._episode = Episode(self._episode.seed, self._episode.number + 1)
        else:
            self._episode = Episode(int(self.np_random.integers(2**32)) if seed is None else seed % 2**32, 1)
        self._rng: Random = self._episode.random(purpose=1)
        return self._observe(*self._driver.environments.play({0: self._episode}))

    def step(self, action: np.int64 | int) -> tuple[np.int64, float, bool, bool, dict[str, Any]]:
        if not self._offered:
            raise gymnasium.error.ResetNeeded("The episode is over, or has not begun. Call reset().")
        group = self._offered.get(int(action)) or self._rng.choice(list(self._offered.values()))
        [outcome] = self._driver.environments.play({0: any_of(group, self._rng)})
        observation, info = self._observe(outcome)
        return observation, outcome.reward, outcome.terminated, outcome.truncated, info

    def action_masks(self) -> NDArray[np.int8]:
        """Return 1 for each action on offer. sb3-contrib's MaskablePPO calls this by name."""
        mask = np.zeros(self._capacity["actions"], np.int8)
        mask[list(self._offered)] = 1
        return mask

    def close(self) -> None:
        self._services.__exit__()

    def _observe(self, outcome: Outcome) -> tuple[np.int64, dict[str, Any]]:
        view, index = View("(end)", {}), END
        if not outcome.terminated:
            view = self._driver.observer.observe([outcome.state])[0].view
            index = self._index("states", f"{view.label} [{' '.join(view.actions)}]")
        self._offered = {self._index("actions", name): group for name, group in view.actions.items()}
        info = {"action_mask": self.action_masks(), "label": view.label, "is_success": outcome.success}
        if outcome.truncated:
            self._offered = {}
        return np.int64(index), info

    def _index(self, kind: str, label: str) -> int:
        if (kind, label) not in self._indices:
            with _held(self._path):
                self._reload()
                known: list[str] = getattr(self.labels, kind)
                if (kind, label) not in self._indices:
                    if len(known) >= self._capacity[kind]:
                        raise AsprlError(
                            f"There are more than {len(known)} abstract {kind}. Raise `{kind}=`.", "too_large"
                        )
                    self._indices[kind, label] = len(known)
                    known.append(label)
                    if self._path:
                        write_atomically(self._path, msgspec.json.format(msgspec.json.encode(self.labels)))
        return self._indices[kind, label]

    def _reload(self) -> None:
        if self._path is None or not self._path.exists():
            return
        try:
            saved = msgspec.json.decode(read_text(self._path), type=Labels)
        except msgspec.DecodeError as error:
            raise AsprlError(f"{self._path} is not a table of labels: {error}.") from None
        if saved.abstraction != self.labels.abstraction:
            raise AsprlError(f"{self._path} holds the labels of another abstraction.")
        if any(len(getattr(saved, kind)) > most for kind, most in self._capacity.items()):
            raise AsprlError(f"{self._path} has more labels than `states=` or `actions=` allows.", "too_large")
        self.labels = saved
        self._indices = {(kind, label): i for kind in self._capacity for i, label in enumerate(getattr(saved, kind))}


@contextmanager
def _held(path: Path | None) -> Iterator[None]:
    """Keep other environments from adding to the table meanwhile."""
    with open(f"{path}.lock" if path else os.devnull, "a") as lock:
        if path:
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield
