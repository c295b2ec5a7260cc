"""Which of two learners acts: the one that the evidence favours, unless real returns say otherwise."""

from math import inf, sqrt
from statistics import fmean

from msgspec import Struct

SIGNIFICANT = 3.0
"""In standard errors."""
LEAST_MARGINS = 5
MARGINS_KEPT = 60
RETURNS_KEPT = 10
FIRST_WAIT = 8
LONGEST_WAIT = 1000
WAIT_FACTOR = 3


class Race(Struct):
    """The leader acts, except that the other gets an episode after a wait, which shrinks or grows by how it does."""

    planner_leads: bool = True
    wait: int = FIRST_WAIT
    waited: int = 0
    recent: list[float] = []
    """The leader's returns since the other's last episode. Comparing only with these allows for progress."""
    margins: list[float] = []
    """By how much the planner was ahead at each comparison."""
    lowest: float | None = None

    def planner_acts(self) -> bool:
        return self.planner_leads == (self.waited < self.wait)

    def record(self, total: float, planner_acted: bool) -> None:
        self.lowest = min(total, inf if self.lowest is None else self.lowest)
        if planner_acted == self.planner_leads:
            self.waited += 1
            self.recent = [*self.recent, total][-RETURNS_KEPT:]
        elif self.recent:
            gain = total - fmean(self.recent)
            self.margins = [*self.margins, gain if planner_acted else -gain][-MARGINS_KEPT:]
            if gain > 0:
                self.wait = max(self.wait // WAIT_FACTOR, 1)
            elif max(self.recent) > self.lowest:  # A leader that has achieved nothing earns no longer wait.
                self.wait = min(WAIT_FACTOR * self.wait, LONGEST_WAIT)
            self._wait_anew()

    def choose_leader(self, planner_favoured: bool) -> None:
        planner_leads = not self._ahead(-1) if planner_favoured else self._ahead(1)
        if planner_leads != self.planner_leads:
            self.planner_leads = planner_leads
            self.wait = FIRST_WAIT
            self._wait_anew()

    def _wait_anew(self) -> None:
        self.waited = 0
        self.recent = []

    def _ahead(self, sign: int) -> bool:
        """Whether the margins are significantly of this sign."""
        count = len(self.margins)
        if count < LEAST_MARGINS:
            return False
        mean = sign * fmean(self.margins)
        variance = sum([(sign * margin - mean) ** 2 for margin in self.margins]) / (count - 1)
        return mean > SIGNIFICANT * sqrt(variance / count)
