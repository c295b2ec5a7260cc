"""The rewards of an episode that is played, such that solving beats failing, and then the cheaper plan wins."""

from msgspec.structs import replace

from asprl.circling import Circling
from asprl.environment.pddl.effects import Prices
from asprl.records import Outcome

UNEVEN = 10
"""Where one step can cost more than this many others, circling may look cheaper to a learner than solving."""
FREE_SHARE = 0.05
"""To a learner, a free step costs this share of the cheapest paid one. Less would make it slow to leave a circle."""
WIDEST_RANGE = 1000
"""For the same reason, no step looks more than this many times cheaper than the dearest."""


class FailureCharge:
    """Ends an episode that reaches the step limit or goes in circles, and charges any episode that misses the goal."""

    def __init__(self, max_steps: int, failure_return: float, circling: Circling | None) -> None:
        self._steps_left = max_steps
        self._failure_return = failure_return
        self._circling = circling
        self._total = 0.0

    def applied(self, outcome: Outcome, rarest: float) -> Outcome:
        """Return a step's outcome as the agent gets it. `rarest` is the least chance among the action's outcomes."""
        self._steps_left -= 1
        self._total += outcome.reward
        if outcome.success:
            return outcome
        stuck = self._circling is not None and self._circling.is_stuck_at(hash(outcome.state.facts), rarest)
        if not (outcome.terminated or stuck or self._steps_left == 0):
            return outcome
        charge = max(0.0, self._total - self._failure_return)
        return replace(outcome, reward=outcome.reward - charge, truncated=not outcome.terminated)


class CostAsTime:
    """The signal for learners where steps are free, or nearly so.

    A learner that discounts each step gains by putting off a cost, and most by putting it off for ever. So here a
    step lasts as long as it costs, and the dearest lasts one whole step of discount. Any endless episode is then worth
    the same, the least there is, and a plan's worth depends on its total cost alone.
    """

    def __init__(self, prices: Prices, max_steps: int) -> None:
        self._dearest = prices.dearest or 1.0
        self._least = max(FREE_SHARE * prices.unit, self._dearest / WIDEST_RANGE) if prices.dearest else 1.0
        self._unit = min(self._dearest, self._least / FREE_SHARE)
        """Learners start out hoping for rewards of about 1."""
        self._dead_end_cost = max_steps * self._dearest

    @staticmethod
    def is_needed(prices: Prices) -> bool:
        return prices.cheapest == 0 or prices.dearest > UNEVEN * prices.cheapest

    def applied(self, outcome: Outcome, cost: float) -> Outcome:
        """Add the signal to the outcome of an action with this cost."""
        charged = max(cost, self._least)
        reward = -charged
        if outcome.success:
            reward += outcome.reward + cost
        elif outcome.terminated:
            reward -= self._dead_end_cost
        return replace(outcome, signal=(reward / self._unit, charged / self._dearest))
