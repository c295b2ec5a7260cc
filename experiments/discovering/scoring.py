"""Scores a discovered program as `asprl evaluate` would, within the time that the search has left for it."""

import time
from dataclasses import replace
from typing import NamedTuple

from asprl.agent.policy import Policy
from asprl.environment.identity import Identity
from asprl.environment.problem_sets import Member
from asprl.experiments.discovering.inventory import Inventory
from asprl.experiments.evaluation.scorer import Scored, control_of, score
from asprl.experiments.evaluation.trials import Ending, Recording, Stop, record
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.task import Task
from asprl.records import Episode, State

_LESSON_STEPS = 3000
"""No further lesson is played after this many steps. A learner needs few to see what the rules are worth."""
_MAIN_STEPS = 20_000
"""For the score that matters most. It brings a success rate to within a few percent, if episodes are short."""
_SIDE_STEPS = 3000
"""For the control, and for the problems that were learnt from where others were kept aside."""
# By these shares of its time, each part has to end. The last leaves room for a step that is slow to return.
_LESSONS_END = 0.2
_HELD_OUT_END = 0.55
_TRAINING_END = 0.75
_CONTROL_END = 0.9


class Missed(NamedTuple):
    """An episode that did not reach the goal."""

    recording: Recording
    ending: Ending


class _DrawnLesson(Recording):
    """One of the episodes that the search learnt from."""

    @property
    def which(self) -> Episode:
        return Episode(self.learnt.seed, self.number)


class Scoring:
    """The scores of a policy. Each is kept once it is known, since the rest may be cut short."""

    def __init__(self, task: Task, policy: Policy, inventory: Inventory) -> None:
        self._task = task
        self._policy = policy
        self._inventory = inventory
        self.lessons: list[Recording] = []
        """Episodes of the problems that were learnt from, step by step. The run stores them as its training."""
        self.training = Scored([])
        self.held_out = Scored([])
        self.control = Scored([])
        self.failure: Missed | None = None

    @property
    def learnt(self) -> SeedPolicy:
        return SeedPolicy(self._task.settings.seed or 0, len(self.lessons), self._policy, {})

    @property
    def fallback_state(self) -> State | None:
        """The first state whose step was left to chance."""
        return self.training.fallback_state or self.held_out.fallback_state

    def play(self, services: Services, seconds: float) -> None:
        started = time.monotonic()

        def after(share: float) -> Stop:
            return lambda: time.monotonic() > started + share * seconds

        inventory = self._inventory
        training = inventory.members(inventory.training)
        held_out = inventory.members(inventory.held_out)
        if inventory.is_set and not training:
            return  # A limit struck before any problem was read.
        self._play_lessons(services, training, after(_LESSONS_END))
        if not inventory.is_set:
            self.training = Scored([lesson.trial() for lesson in self.lessons])
            self.held_out = self._score(services, [], _MAIN_STEPS, after(_TRAINING_END))
        elif held_out:
            self.held_out = self._score(services, held_out, _MAIN_STEPS, after(_HELD_OUT_END))
            self.training = self._score(services, training, _SIDE_STEPS, after(_TRAINING_END))
        else:
            self.training = self._score(services, training, _MAIN_STEPS, after(_TRAINING_END))
        task, policies = control_of(self._task, self.learnt)
        members = held_out or training
        self.control = score(services, task, policies, _SIDE_STEPS, members=members, least=1, stop=after(_CONTROL_END))

    def _score(self, services: Services, members: list[Member], steps: int, stop: Stop) -> Scored:
        scored = score(services, self._task, [self.learnt], steps, members=members, least=1, stop=stop)
        if failed := scored.failure:
            worlds = {member.name: member.world for member in members}
            max_steps = services.environments(world=worlds.get(failed.name, self._task.world)).describe().max_steps
            self.failure = Missed(failed, failed.ending(max_steps))
        return scored

    def _play_lessons(self, services: Services, members: list[Member], stop: Stop) -> None:
        lessons: list[tuple[Identity, Recording]]
        if members:
            lessons = [(one.world, Recording(self.learnt, 1, keep_steps=True, stop=stop)) for one in members]
        else:
            numbers = range(1, len(self._inventory.training) + 1)
            lessons = [(self._task.world, _DrawnLesson(self.learnt, n, keep_steps=True, stop=stop)) for n in numbers]
        for world, lesson in lessons:
            record(services.driver(replace(self._task, world=world)), [lesson])
            if not lesson.finished:
                return
            self.lessons.append(lesson)
            if sum(len(each.steps) for each in self.lessons) > _LESSON_STEPS:
                return
