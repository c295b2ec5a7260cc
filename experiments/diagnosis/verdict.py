"""Finding the best judge that a world allows, and a policy for it to judge."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from asprl.agent.loop import Player, episode
from asprl.agent.observation import Observation
from asprl.environment.exact import EXACT
from asprl.environment.pictures import Picture
from asprl.environment.problem_sets import ProblemSet
from asprl.environment.world import ExactWorld
from asprl.errors import AsprlError
from asprl.experiments.diagnosis.estimated import EstimatedJudge
from asprl.experiments.diagnosis.estimating import Estimator
from asprl.experiments.diagnosis.judge import Judge, NoGraph, too_many_states, work_of
from asprl.experiments.diagnosis.listed import ListedJudge
from asprl.experiments.diagnosis.modelled import Listed, failure_returns, list_episodes, plays_as_listed, split_steps
from asprl.experiments.diagnosis.remembering import with_memory
from asprl.experiments.diagnosis.sampled import SampledJudge
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.task import Task
from asprl.listing import Limits
from asprl.records import Episode, State

_LEARNING_WORK = 40_000
_ESTIMATING_WORK = 80_000
_QUICKLY_LISTED = Limits(states=6000, pairs=6000, outcomes=500_000, atoms=300_000)


def quick_policy(task: Task, services: Services) -> SeedPolicy:
    """Learn as `asprl train` does with no option, but stop early where that would take more than seconds."""
    learner = task.new_learner(services.solver())
    seed = task.settings.seed_range()[0]
    # A large state takes longer to view, and also recurs less often.
    most_steps = _LEARNING_WORK / work_of(services.open().reset(Episode(seed, 1)), with_fixed=True) ** 2
    done = 0

    def player() -> Player:
        nonlocal done
        steps = 0
        while done < task.episodes and steps < most_steps:
            done += 1
            result = yield from episode(Episode(seed, done), learner, None)
            steps += result.steps

    services.driver(task).drive([player()])
    return SeedPolicy(seed, done, learner.policy(), {})


class Subject:
    """The world to judge, as a policy last saw it: with its seed, in its phase, and with the abstraction's memory."""

    def __init__(self, task: Task, services: Services, learnt: SeedPolicy, is_run: bool = False) -> None:
        self._task = task
        self._services = services
        self._learnt = learnt
        self._plain = services.open(task.settings.max_steps)
        self._keeps_number = is_run or bool(self._plain.changes())
        self.world = with_memory(self._plain, task.abstraction, services.solver())

    def episode(self, trial: int) -> Episode:
        """Return an episode that training did not play. A run's are those that `evaluate` plays."""
        last = self._learnt.episodes
        return Episode(self._learnt.seed, last if self._keeps_number else 1 + trial % last, trial)

    def listed(self, limits: Limits) -> Listed | None:
        assert isinstance(self.world, ExactWorld)
        return list_episodes(self.world, self.episode, limits)

    def is_as_listed(self, listed: Listed, with_step_limit: bool = True) -> bool:
        # A set's states say all there is to know. Only when played does it charge for failure, or scale by a discount.
        if isinstance(self._plain, ProblemSet):
            return True
        return plays_as_listed(self.world, listed.graph, self.episode, with_step_limit)

    def picture(self, state: State) -> Picture:
        """Draw a state of an episode like these."""
        self._plain.reset(self.episode(1))
        return self._plain.picture(state)

    def judge(self, episodes: int, work: int, listing: Callable[[], Listed | None]) -> Judge:
        """Return an exact judge, or else one that estimates the graph, or else one that searches some episodes.

        `episodes` and `work` bound those searches.
        """
        try:
            return self._exact_judge(listing) or self._estimated_judge()
        except NoGraph as obstacle:
            aside = "" if self.world is self._plain else " The abstraction's memory counts as part of a state."
            return SampledJudge(self._task, self._services, self._learnt, episodes, work, f"{obstacle}{aside}")

    def observe(self, text: str | None, states: Sequence[State]) -> list[Observation]:
        return self._services.observer(replace(self._task, abstraction=text)).observe(states)

    def _exact_judge(self, listing: Callable[[], Listed | None]) -> Judge | None:
        """Return None where samples may succeed in place of the world's own model."""
        if not isinstance(self._plain, ExactWorld):
            return None
        if self._plain.horizon and self._task.settings.max_steps:
            raise NoGraph("--max-steps counts choices, and the horizon time steps. Without it this may be exact.")
        try:
            listed = listing()
        except AsprlError as error:
            if error.code not in ("too_large", "not_exact"):
                raise
            return None
        if listed is None:
            raise too_many_states(f"With --exact, up to {EXACT.states:,} are listed.")
        if listed.starts_vary or not self.is_as_listed(listed):
            return None
        failure = failure_returns(self._plain, listed.graph)
        steps = self._plain.horizon or self._task.environment.max_steps
        return ListedJudge(listed.graph, steps, self.observe, failure, split_steps(self._plain, listed.graph))

    def _estimated_judge(self) -> Judge:
        if isinstance(self._plain, ExactWorld) and self._plain.horizon:
            raise NoGraph("A time step takes several choices here, and only a smaller instance can be worked out.")
        estimator = Estimator(self.world, self.episode, _ESTIMATING_WORK)
        try:
            estimator.run()
        except AsprlError as error:
            if error.code != "too_large":  # Actions that the abstraction never takes may overfill its memory.
                raise
            raise too_many_states() from error
        return EstimatedJudge(estimator, self.observe)


def judge_for(task: Task, services: Services, learnt: SeedPolicy, episodes: int, steps: int) -> Judge:
    """Return a judge that is quick enough to be asked about many programs."""
    subject = Subject(task, services, learnt)
    return subject.judge(episodes, steps, partial(subject.listed, _QUICKLY_LISTED))
