"""The default learner. It plans on a model where rows prove to be Markov, and learns from returns where they do not.

`aliasing` gathers the evidence, `race` lets real returns overrule it, `planner` and `returns` are the two halves,
and `plan_trials` keeps the best of the plans that a misleading model makes.
"""

from random import Random
from typing import Any

from msgspec import Struct, convert, field, to_builtins

from asprl.agent.learner import Learner
from asprl.agent.learners.adaptive.aliasing import EpisodeEvidence, Evidence
from asprl.agent.learners.adaptive.plan_trials import PlanTrials
from asprl.agent.learners.adaptive.planner import Planner
from asprl.agent.learners.adaptive.race import Race
from asprl.agent.learners.adaptive.returns import Returns
from asprl.agent.observation import Observation, Transition, score_of
from asprl.agent.policy import Policy

RETURNS_GAMMA = 0.9
"""Returns are discounted at least this much, since what happens much later is mostly noise."""


class Control(Struct):
    """What decides how each episode is played."""

    evidence: Evidence = field(default_factory=Evidence)
    race: Race | None = None
    """It begins once the model is in doubt. Until then, only the planner learns."""
    trials: PlanTrials = field(default_factory=PlanTrials)


class Adaptive(Learner):
    def __init__(self, gamma: float) -> None:
        self._gamma = gamma
        self._forget()

    def _forget(self) -> None:
        self._planner = Planner(self._gamma)
        self._returns = Returns(min(self._gamma, RETURNS_GAMMA))
        self.control = Control()
        self.table = self._planner.table

    def _ranked(self) -> tuple[Learner, Learner]:
        """Return the half that leads, whose table and policy are this learner's, and the other."""
        race = self.control.race
        return (self._returns, self._planner) if race and not race.planner_leads else (self._planner, self._returns)

    def begin_episode(self, rng: Random) -> None:
        control = self.control
        self._rng = rng
        self._planner.begin_episode(rng)
        self._returns.begin_episode(rng)
        self._evidence = EpisodeEvidence(control.evidence)
        self._path: list[Transition] = []
        self._planner.acting = control.race is None or control.race.planner_acts()
        self._plan = control.trials.next_plan() if self._planner.acting else None

    def choose(self, seen: Observation) -> str:
        if not self._planner.acting:
            return self._returns.choose(seen)
        action = self._planner.planned(self._plan.actions, seen.row) if self._plan else None
        if action is not None and action in seen.view.actions:
            return action
        return self._planner.choose(seen)

    def update(self, transition: Transition) -> None:
        self._path.append(transition)
        entry, successor = self._planner.locate(transition)
        self._evidence.add(transition, entry, successor)
        self._planner.learn(entry, transition, successor)
        if self.control.race:
            self._returns.update(transition)
        elif self.control.evidence.in_doubt():
            self._begin_race()

    def _begin_race(self) -> None:
        self._planner.acting = not self.control.evidence.aliased()
        self.control.race = Race(planner_leads=self._planner.acting)
        for transition in self._path:
            self._returns.update(transition)

    def end_episode(self) -> None:
        control = self.control
        total = score_of(self._path)
        self._planner.end_episode()
        if self._planner.acting and control.evidence.history_matters:
            control.trials.record(total, len(self._path), self._planner, self._rng)
        self._evidence.close()
        if self._planner.needs_bounds() and not control.evidence.aliased():
            self._planner.use_bounds()
        if control.race:
            self._returns.end_episode()
            if self._planner.acting and control.race.planner_leads:
                total = control.trials.proven_return(default=total)  # The lead is defended by the best plan.
            control.race.record(total, self._planner.acting)
            control.race.choose_leader(planner_favoured=not control.evidence.aliased())
            leader, other = self._ranked()
            self.table = leader.table
            other.table.deviation()  # So that it covers one episode, should that half come to lead.

    def policy(self) -> Policy:
        leader = self._ranked()[0]
        policy = leader.policy()
        best = self.control.trials.best
        if leader is self._planner and best:
            for row, decision in policy.rows.items():
                if action := self._planner.planned(best.actions, row):
                    decision.probabilities = {action: 1.0}
        return policy

    def save(self) -> Any:
        leader, other = self._ranked()
        return {
            "control": to_builtins(self.control, str_keys=True),
            "leader": leader.save(),
            "other": other.save(),
            "other_values": other.table.save(),
        }

    def load(self, saved: Any) -> None:
        values = self.table.save()
        self._forget()
        self.control = convert(saved["control"], Control, str_keys=True)
        leader, other = self._ranked()
        leader.table.load(values)
        leader.load(saved["leader"])
        other.table.load(saved["other_values"])
        other.load(saved["other"])
        self.table = leader.table
