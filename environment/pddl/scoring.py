"""The rewards of an episode that is played, which make sure that failing never pays better than solving."""

from asprl.circling import Circling
from asprl.records import Outcome, State


class Evaluation:
    """Ends an episode that goes in circles or reaches the step limit, and charges it for failing."""

    def __init__(self, start: State, max_steps: int, failure_return: float, stops_circling: bool) -> None:
        self._steps_left = max_steps
        self._failure_return = failure_return
        self._circling = Circling(hash(start.facts)) if stops_circling else None
        self._total = 0.0

    def scored(self, outcome: Outcome, rarest: float) -> Outcome:
        """Return a step's outcome as the agent gets it. `rarest` is the least chance among the action's outcomes."""
        self._steps_left -= 1
        self._total += outcome.reward
        if outcome.success:
            return outcome
        stuck = self._circling is not None and self._circling.is_stuck_at(hash(outcome.state.facts), rarest)
        if not (outcome.terminated or stuck or self._steps_left == 0):
            return outcome
        charge = max(0.0, self._total - self._failure_return)
        return Outcome(outcome.state, outcome.reward - charge, outcome.terminated, truncated=not outcome.terminated)
