"""Scores a discovered program as `asprl evaluate` would, within the time that the search has left for it."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from asprl.agent.policy import Policy
from asprl.environment.identity import Identity
from asprl.environment.problem_sets import Member
from asprl.experiments.discovering.candidates import SCORECARD_POLICY
from asprl.experiments.discovering.inventory import Inventory
from asprl.experiments.evaluation.scorer import Scored, control_of, score
from asprl.experiments.evaluation.scores import difference
from asprl.experiments.evaluation.trials import Ending, Recording, Stop, record
from asprl.experiments.evaluation.varied import members_with
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.task import Task
from asprl.records import Episode, Parameters, State

_LESSON_STEPS = 3000
"""No further lesson is played after this many steps. A learner needs few to see what the rules are worth."""
_MAIN_STEPS = 20_000
"""For the score that matters most. It brings a success rate to within a few percent, if episodes are short."""
_SIDE_STEPS = 3000
"""For the control, and for the problems that were learnt from where others were kept aside."""
# By these shares of its time, each part has to end. The last leaves room for a step that is slow to return.
_LESSONS_END = 0.2
_HELD_OUT_END = 0.55
_TRAINING_END = 0.7
_CONTROL_END = 0.8
_CONSTANTS_END = 0.9
_MOST_CONSTANTS = 8
GOOD_SUCCESS_RATE = 0.9
"""Below this, the user is told what else to try."""


class Missed(NamedTuple):
    """An episode that did not reach the goal."""

    recording: Recording
    ending: Ending


class Constant(NamedTuple):
    """A policy that always takes one action."""

    action: str
    scored: Scored


class _DrawnLesson(Recording):
    """One of the episodes that the search learnt from."""

    @property
    def which(self) -> Episode:
        return Episode(self.learnt.seed, self.number)


class Scoring:
    """The scores of a policy. Each is kept once it is known, since the rest may be cut short."""

    def __init__(self, task: Task, policy: Policy, inventory: Inventory, parameters: Parameters | None = None) -> None:
        """`parameters` are those that the problems get beyond their own."""
        self.task = task
        self._parameters = parameters or {}
        self._policy = policy
        self._inventory = inventory
        self.lessons: list[Recording] = []
        """Episodes of the problems that were learnt from, step by step. The run stores them as its training."""
        self.training = Scored([])
        self.held_out = Scored([])
        self.control = Scored([])
        self.constant: Constant | None = None
        """The best that was tried, on the episodes of `held_out`."""
        self.failure: Missed | None = None

    @property
    def learnt(self) -> SeedPolicy:
        return SeedPolicy(self.task.settings.seed or 0, len(self.lessons), self._policy, {})

    @property
    def fallback_state(self) -> State | None:
        """The first state whose step was left to chance."""
        return self.training.fallback_state or self.held_out.fallback_state

    def play(self, services: Services, seconds: float, with_constants: bool = False) -> None:
        started = time.monotonic()

        def after(share: float) -> Stop:
            return lambda: time.monotonic() > started + share * seconds

        inventory = self._inventory
        training = members_with(inventory.learnt_from, self._parameters)
        held_out = members_with(inventory.kept_aside, self._parameters)
        if inventory.is_set and not training:
            return  # A limit struck before any problem was read.
        self._play_lessons(services, training, after(_LESSONS_END))
        if held_out:
            self.held_out = self._score(services, held_out, _MAIN_STEPS, after(_HELD_OUT_END))
            self.training = self._score(services, training, _SIDE_STEPS, after(_TRAINING_END))
        elif inventory.is_planning:
            self.training = self._score(services, training, _MAIN_STEPS, after(_TRAINING_END))
        else:
            self.training = Scored([lesson.trial() for lesson in self.lessons])
            self.held_out = self._score(services, training, _MAIN_STEPS, after(_TRAINING_END))
        task, policies = control_of(self.task, self.learnt)
        members = held_out or training
        self.control = score(services, task, policies, _SIDE_STEPS, members=members, least=1, stop=after(_CONTROL_END))
        if with_constants:
            self._play_constants(services, members, after(_CONSTANTS_END))

    def _play_constants(self, services: Services, members: list[Member], stop: Stop) -> None:
        """Find the best of the policies that always take one action, unless ours mostly reaches a goal."""
        ours = self.held_out.score
        if ours is None or ours.success_rate >= GOOD_SUCCESS_RATE:
            return

        def scored(action: str, steps: int) -> Scored:
            task = replace(self.task, abstraction=f"cPoints({action},1,always).")
            policies = [self.learnt._replace(policy=SCORECARD_POLICY)]
            return score(services, task, policies, steps, members=members, least=1, stop=stop)

        actions = _constant_actions(self.lessons)
        first = {action: scored(action, _SIDE_STEPS // len(actions)) for action in actions}
        leads = {action: difference(self.held_out.trials, one.trials)[0] for action, one in first.items() if one.trials}
        if leads:
            best = min(leads, key=leads.__getitem__)
            again = scored(best, _SIDE_STEPS) if len(actions) > 1 else first[best]
            self.constant = Constant(best, max(first[best], again, key=lambda one: len(one.trials)))

    def _score(self, services: Services, members: list[Member], steps: int, stop: Stop) -> Scored:
        scored = score(services, self.task, [self.learnt], steps, members=members, least=1, stop=stop)
        if failed := scored.failure:
            worlds = {member.name: member.world for member in members}
            max_steps = services.environments(world=worlds.get(failed.name, self.task.world)).describe().max_steps
            self.failure = Missed(failed, failed.ending(max_steps))
        return scored

    def _play_lessons(self, services: Services, members: list[Member], stop: Stop) -> None:
        lessons: list[tuple[Identity, Recording]]
        if members:
            lessons = [(one.world, Recording(self.learnt, 1, keep_steps=True, stop=stop)) for one in members]
        else:
            numbers = range(1, len(self._inventory.training) + 1)
            lessons = [(self.task.world, _DrawnLesson(self.learnt, n, keep_steps=True, stop=stop)) for n in numbers]
        for world, lesson in lessons:
            record(services.driver(replace(self.task, world=world)), [lesson])
            if not lesson.finished:
                return
            self.lessons.append(lesson)
            if sum(len(each.steps) for each in self.lessons) > _LESSON_STEPS:
                return


def _constant_actions(lessons: Sequence[Recording]) -> list[str]:
    """Return the actions that were always on offer. Of many, only those that name no object are worth a try."""
    offers = [set(step.seen.state.actions) for lesson in lessons for step in lesson.steps]
    actions = sorted(set.intersection(*offers)) if offers else []
    if len(actions) > _MOST_CONSTANTS:
        actions = [action for action in actions if "(" not in action]
    return actions[:_MOST_CONSTANTS]
