"""Noticing that an episode only goes round in circles."""

from asprl.records import Outcome

_PATIENCE = 200
"""Steps without a new state, besides one for each state seen so far."""
_TRIES = 100
"""Where an action has a rare outcome, there is time for it to come this many times on average."""


class Circling:
    """Cuts an episode short once it has long met no new state. It pays then what the remaining steps would cost."""

    def __init__(self, facts: tuple[str, ...], max_steps: int) -> None:
        self._seen = {hash(facts)}
        self._left = max_steps
        self._steps, self._total, self._rarest = 0, 0.0, 1.0
        """Of the steps since the last new state."""

    def after(self, outcome: Outcome, rarest: float) -> Outcome:
        """Return a step's outcome, truncated if need be. `rarest` is the least chance among the action's outcomes."""
        self._left -= 1
        if (key := hash(outcome.state.facts)) not in self._seen:
            self._seen.add(key)
            self._steps, self._total, self._rarest = 0, 0.0, 1.0
            return outcome
        self._steps += 1
        self._total += outcome.reward
        self._rarest = min(self._rarest, rarest)
        if outcome.terminated or self._steps < max(_PATIENCE + len(self._seen), _TRIES / self._rarest):
            return outcome
        return Outcome(outcome.state, outcome.reward + self._left * self._total / self._steps, truncated=True)
