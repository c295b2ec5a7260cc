"""Judging policies in a graph that was estimated from samples, with an allowance for all that they may have missed."""

from functools import cached_property
from math import inf
from statistics import fmean

import numpy as np

from asprl.agent.constraints import Guard
from asprl.agent.policy import Policy
from asprl.experiments.diagnosis.estimating import Estimator
from asprl.experiments.diagnosis.horizon import Horizon
from asprl.experiments.diagnosis.judge import Assessment, Verdict, tolerance
from asprl.experiments.diagnosis.listed import ListedJudge, Observe
from asprl.experiments.evaluation.margins import margin_of
from asprl.mdp import Values

_DRAWS = 20
_Z_95 = 2.1
"""Standard deviations for a 95% interval, where they are estimated from that many draws."""
_SURE = 1.6
"""A verdict must hold over this many times the 95% margin, which another sample passes about once in a thousand."""
_LUCK_IN_DRAWS = 2.5
"""Among equal actions, the best of a sample gains this many times what a draw gains by picking again: 1 / (√2 - 1)."""
_LEAST_TRIES = 3
"""An action with fewer tries counts as unknown."""
_TRIES_WITH_CHANCE = 10
"""In a world with chance, "good enough" needs this many, since it also claims that no action hides a better outcome."""
_MOST_UNKNOWN = 0.05
"""The chance of coming to an unknown action, beyond which nothing bounds the optimum."""
_COMPARING_SHARES = (0.3, 1.5)
"""Of the work so far, this much more goes into playing two policies side by side: the latter if the lead is unsure."""
_LEAST_COMPARED = 12
_MORE_KNOWLEDGE = "A smaller world would decide it, or one that lists its chances, as an ExactWorld does."


class EstimatedJudge(ListedJudge):
    knows_optimum = False

    def __init__(self, estimator: Estimator, observe: Observe) -> None:
        super().__init__(estimator.graph(), estimator.max_steps, observe)
        self._estimator = estimator
        self.method = (
            f"estimated from {estimator.episodes:,} episodes, over {self.graph.state_count:,} states, "
            f"with {estimator.usual_tries():,} tries of a typical action. A far rarer outcome may have been missed"
        )

    def verdict(self, text: str | None, policy: Policy, guard: Guard | None) -> Verdict:
        """The best actions of a sample owe something to luck, so their lead is measured again on new episodes."""
        best = self.best(text, [self.assess(text, policy, guard)])
        least_lead = self._least_lead(self.pair_chances(text, best.policy))
        return EstimatedJudge(self._estimator, self._observe)._decide(text, policy, guard, best.policy, least_lead)

    def _least_lead(self, policy: Values) -> float:
        """Play a policy and the best one that sees the whole state. Return by how much the latter surely leads."""
        estimator = self._estimator
        ours = estimator.following(policy)
        theirs = estimator.following(self.horizon.unabstracted)
        first_work = estimator.work
        leads: list[float] = []
        for share in _COMPARING_SHARES:
            while estimator.work < (1 + share) * first_work or len(leads) < _LEAST_COMPARED:
                episode = estimator.new_episode()
                leads.append(estimator.play(episode, theirs, keep=False) - estimator.play(episode, ours))
            least = fmean(leads) - _SURE * (margin_of([leads]) or 0.0)
            if not least <= tolerance(self.optimum) < min(fmean(leads), self.optimum - self.horizon.total(policy)):
                break
        return least

    def _decide(self, text: str | None, policy: Policy, guard: Guard | None, best: Policy, lead: float) -> Verdict:
        compared = self.assess(text, best)
        verdict = Verdict(self.method, "estimated", self.optimum, compared, self.assess(text, policy, guard))
        allowed = tolerance(self.optimum)
        losses = self._losses(text, best)
        doubt = _SURE * _Z_95 * float(losses.std(ddof=1))
        least_loss = min(lead, self.optimum - compared.total - doubt) - self._at_stake(_LEAST_TRIES)
        tries = _TRIES_WITH_CHANCE if self._estimator.has_chance() else _LEAST_TRIES
        most_loss = losses.mean() + doubt + self._at_stake(tries)
        unclear = f"The sample does not show whether the loss is above 1% of the optimum. {_MORE_KNOWLEDGE}"
        if least_loss > allowed:
            target = compared.total + least_loss - allowed
            verdict = self.bounded(text, verdict, target)
            if verdict.best.total >= target:
                verdict = verdict.undecided(unclear)
        elif max(lead, most_loss) <= allowed:
            verdict = self.if_rewards_tell(text, verdict, "It does so even allowing for the luck of the sample.")
        elif most_loss == inf:
            verdict = verdict.undecided(f"Some actions were tried too seldom to bound the optimum. {_MORE_KNOWLEDGE}")
        else:
            verdict = verdict.undecided(unclear)
        return verdict._replace(
            optimum_margin=_margin([draw.optimum for draw in self._draws]) + self._luck,
            best=self._with_margins(text, verdict.best, None),
            learnt=self._with_margins(text, verdict.learnt, guard),
        )

    def _at_stake(self, tries: int) -> float:
        """Return what actions with fewer tries may change, if they are no better or worse than anything seen."""
        chance = self._estimator.chance_of_lacking(tries)
        spread = float(np.ptp([0, *self.horizon.optimal_values[-1], *self.graph.outcome_reward]))
        return inf if chance > _MOST_UNKNOWN else chance * spread

    @cached_property
    def _draws(self) -> list[Horizon]:
        return [Horizon(graph, self.horizon.steps) for graph in self._estimator.redrawn(_DRAWS)]

    @cached_property
    def _luck(self) -> float:
        """Return how much of the optimum may be owed to picking actions whose samples happened to be good."""
        policy = self.horizon.unabstracted
        gain_in_sample = self.optimum - self.horizon.total(policy)
        gain_in_draws = float(np.mean([draw.optimum - draw.total(policy) for draw in self._draws]))
        return round(_LUCK_IN_DRAWS * max(0.0, gain_in_draws - gain_in_sample), 9)

    def _losses(self, text: str | None, best: Policy) -> Values:
        """Return the abstraction's loss in each draw. Where a draw favours other actions, so may a policy."""
        choices = self.choices(text)
        known = self.pair_chances(text, best)
        losses = []
        for draw in self._draws:
            loss = draw.optimum - draw.total(known)
            for q in draw.optimal_q() if loss > 1e-9 else ():
                adapted = choices.lifted(choices.greedy(q, self.visits_everywhere))
                loss = min(loss, draw.optimum - draw.total(adapted))
            losses.append(loss)
        return np.array(losses)

    def _with_margins(self, text: str | None, assessment: Assessment, guard: Guard | None) -> Assessment:
        chances = self.pair_chances(text, assessment.policy, guard)
        totals = [draw.total(chances) for draw in self._draws]
        losses = [draw.optimum - total for draw, total in zip(self._draws, totals, strict=True)]
        return assessment._replace(margin=_margin(losses) + self._luck, total_margin=_margin(totals))


def _margin(draws: list[float]) -> float:
    return round(_Z_95 * float(np.std(draws, ddof=1)), 9)
