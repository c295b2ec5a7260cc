"""Noticing that an episode only goes round in circles."""

from collections.abc import Hashable

PATIENCE = 200
"""Steps without a new state, besides one for each state seen. Random choices get out of a small circle sooner."""
RARE_TRIES = 100
"""Where an action has a rare outcome, there is time for that outcome to come this many times on average."""


class Circling:
    """Watches the states of one episode, each given by any key that stands for it."""

    def __init__(self, first: Hashable, patience: int = PATIENCE) -> None:
        self._patience = patience
        self._seen = {first}
        self._since_last_choice = {first}
        self.idle_steps = 0
        """The steps since the last new state."""
        self._rarest = 1.0

    def is_stuck_at(self, state: Hashable, rarest: float = 1.0, forced: bool = False) -> bool:
        """Note a step to this state, and return whether the episode goes in circles.

        `rarest` is the least chance among the action's outcomes. A step is `forced` if the policy always takes this
        action there, and the action has one outcome. A circle of forced steps is noticed as soon as it closes.
        """
        if not forced:
            self._since_last_choice.clear()
        elif state in self._since_last_choice:
            return True
        self._since_last_choice.add(state)
        if state not in self._seen:
            self._seen.add(state)
            self.idle_steps = 0
            self._rarest = 1.0
            return False
        self.idle_steps += 1
        self._rarest = min(self._rarest, rarest)
        waits_for_chance = self._rarest < 1 and self.idle_steps < RARE_TRIES / self._rarest
        return not waits_for_chance and self.idle_steps >= self._patience + len(self._seen)
