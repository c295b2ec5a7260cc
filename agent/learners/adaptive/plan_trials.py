"""Choosing among plans by their real returns, where the model that made them cannot be trusted."""

from random import Random
from statistics import fmean

from msgspec import Struct

from asprl.agent.learners.adaptive.planner import Planner

EXPLORING_EPISODES = 2
"""Between two trials."""
TRIAL_EPISODES = 8
"""A new plan must stay ahead of the best for this many episodes to replace it."""
RERUN_EVERY = 3
"""Once in this many rejections the best plan runs again, so that it cannot live on good luck or an earlier world."""
RETURNS_KEPT = 16
INHERITED = 0.6
"""Every other new plan keeps this share of the best plan's actions, so that gains can add up."""


class TrialPlan(Struct):
    actions: list[str | None]
    """By the number of the row's node."""
    returns: list[float] = []


class PlanTrials(Struct):
    """Explores for a while, then follows the newest plan for as long as it is ahead of the best, and so on."""

    best: TrialPlan | None = None
    challenger: TrialPlan | None = None
    rerun: bool = False
    rejected: int = 0
    explored: int = 0
    steps: int = 0
    """These two count from when the last plan was made."""

    def next_plan(self) -> TrialPlan | None:
        """Return the plan to follow in the next episode, or nothing to explore."""
        return self.best if self.rerun else self.challenger

    def proven_return(self, default: float) -> float:
        """Return the mean return of the best plan, if that has had a whole trial."""
        return fmean(self.best.returns) if self.best and len(self.best.returns) >= TRIAL_EPISODES else default

    def record(self, total: float, steps: int, planner: Planner, rng: Random) -> None:
        """Take in the return of an episode that followed `next_plan`."""
        self.steps += steps
        plan = self.next_plan()
        if plan is None:
            self.explored += 1
            # Making a plan visits every row. Waiting for as many steps keeps the cost of a step level.
            if self.explored >= EXPLORING_EPISODES and self.steps >= len(planner.table):
                self.challenger = self._new_plan(planner, rng)
                self.explored = self.steps = 0
            return
        plan.returns = [*plan.returns, total][-RETURNS_KEPT:]
        if self.rerun:
            self.rerun = False
        elif self.best and fmean(plan.returns) <= fmean(self.best.returns):
            self.rejected += 1
            self.challenger = None
            self.rerun = self.rejected % RERUN_EVERY == 0
        elif not self.best or len(plan.returns) >= TRIAL_EPISODES:
            self.best = plan
            self.challenger = None

    def _new_plan(self, planner: Planner, rng: Random) -> TrialPlan:
        actions = planner.greedy_actions()
        if self.best and self.rejected % 2:
            for number, action in enumerate(self.best.actions):
                if action and rng.random() < INHERITED:
                    actions[number] = action
        return TrialPlan(actions)
